import { findTask } from '../../core/tasks/api.ts';
import type { Tx } from '../../engine/context.ts';
import { isoTime } from '../../kernel/clock.ts';
import { clip, oneLine } from '../../kernel/text.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import type { HandoffStats, IncidentReport } from '../../store/schema/session-shapes.ts';
import type { SessionRow, Setback } from '../../store/schema/sessions.ts';
import type { Reader } from '../../store/sql.ts';
import { statsOf } from './counters.ts';
import { accountOf, claimsOf, patchAccount, patchSession, sessionsOfPlan } from './records.ts';

const REVISIONIST = 'Revisionist';

const MOST_SETBACKS = 100;

const RECOMMENDATIONS: [applies: (stats: HandoffStats) => boolean, advice: string][] = [
  [
    (stats) => stats.tool_retries > 5,
    'Tool instruction gap — review tool documentation for common failure patterns',
  ],
  [
    (stats) => stats.unsolicited_context_reads > 3,
    'Context packaging improvement needed — expand instruction file bundle',
  ],
  [
    (stats) => stats.blockers_hit > 2,
    'Step decomposition needed — break complex steps into smaller units',
  ],
  [
    (stats) => stats.scope_escalations > 0,
    'Scope boundary review — adjust allowed files/directories',
  ],
];

export function isRevisionist(session: SessionRow): boolean {
  return session.agent_type.toLowerCase() === REVISIONIST.toLowerCase();
}

function setbackOf(kind: Setback['kind'], task: TaskRow): Setback {
  const notes = fromJson(task.problem)?.message ?? 'An earlier run failed.';
  return { kind, task_id: task.id, title: task.title, notes: clip(oneLine(notes), 1000) };
}

/** Remembered as they are met, because the Revisionist's own work clears them from the tasks. */
async function addSetbacks(tx: Tx, sessionId: string, met: Setback[]): Promise<Setback[]> {
  const known = fromJson((await accountOf(tx, sessionId)).setbacks);
  const distinct = new Map([...known, ...met].map((one) => [`${one.task_id} ${one.notes}`, one]));
  const setbacks = [...distinct.values()].slice(0, MOST_SETBACKS);
  await patchAccount(tx, sessionId, { setbacks: toJson(setbacks) });
  return setbacks;
}

/** Notes the steps of a Revisionist's plan that are blocked now, and returns all that it has met. */
export async function noteBlockedSteps(tx: Tx, session: SessionRow): Promise<Setback[]> {
  const blocked = await tx.db
    .selectFrom('tasks')
    .selectAll()
    .where('plan_id', '=', session.plan_id)
    .where('status', '=', 'blocked')
    .orderBy('seq')
    .limit(MOST_SETBACKS)
    .execute();
  return addSetbacks(
    tx,
    session.id,
    blocked.map((task) => setbackOf('blocked', task)),
  );
}

/** Whoever takes up a task after a failed run is a Revisionist. */
export async function takeUpFailedTask(tx: Tx, sessionId: string, task: TaskRow): Promise<void> {
  await patchSession(tx, sessionId, { agent_type: REVISIONIST });
  await addSetbacks(tx, sessionId, [setbackOf('failed', task)]);
}

/** Writes the session's report as things stand, in place of any earlier one. */
export async function reportIncident(tx: Tx, session: SessionRow): Promise<void> {
  const setbacks = await noteBlockedSteps(tx, session);
  const account = await accountOf(tx, session.id);
  const context = fromJson(account.context);
  const stats = statsOf(session, tx.now);
  const blocked_steps: string[] = [];
  for (const setback of setbacks) {
    blocked_steps.push(
      `Step ${await stepNumber(tx, setback.task_id)}: ${setback.title} — ${setback.notes}`,
    );
  }
  const report: IncidentReport = {
    plan_id: session.plan_id ?? '',
    session_id: session.id,
    agent_type: REVISIONIST,
    timestamp: isoTime(tx.now),
    trigger_reason: await triggerOf(tx, session, context, setbacks),
    root_cause_analysis: rootCause(context, setbacks),
    blocked_steps,
    resolution_actions: actionsIn(account.summary ?? (await resolutions(tx, session.id, setbacks))),
    stats_snapshot: stats,
    recommendations: RECOMMENDATIONS.flatMap(([applies, advice]) => (applies(stats) ? advice : [])),
  };
  await patchAccount(tx, session.id, { incident_report: toJson(report) });
  const data = { trigger_reason: clip(report.trigger_reason, 300) };
  await tx.emit({ type: 'session.incident_reported', sessionId: session.id, data });
}

/** The `step_index` of a task in a plan; any other goes by its id. */
async function stepNumber(reader: Reader, taskId: string): Promise<number | string> {
  const task = await findTask(reader, taskId);
  if (!task?.plan_id) return taskId;
  const { count } = await reader.db
    .selectFrom('tasks')
    .select(({ fn }) => fn.countAll<number>().as('count'))
    .where('plan_id', '=', task.plan_id)
    .where('seq', '<', task.seq)
    .executeTakeFirstOrThrow();
  return count;
}

function firstText(context: Record<string, unknown>, keys: string[]): string | undefined {
  const text = keys.map((key) => context[key]).find((value) => typeof value === 'string' && value);
  return typeof text === 'string' ? clip(text, 2000) : undefined;
}

async function triggerOf(
  reader: Reader,
  session: SessionRow,
  context: Record<string, unknown>,
  setbacks: Setback[],
): Promise<string> {
  const failure = setbacks.find(({ kind }) => kind === 'failed');
  return (
    firstText(context, ['trigger_reason', 'reason', 'trigger', 'handoff_reason']) ??
    (failure && `${failure.task_id} was taken up after a failed run: ${failure.notes}`) ??
    (await reasonForCalling(reader, session)) ??
    'No reason was given.'
  );
}

/** The reason given in the latest handoff of this plan to a Revisionist. */
async function reasonForCalling(reader: Reader, session: SessionRow): Promise<string | undefined> {
  if (session.plan_id === null) return undefined;
  const earlier = await sessionsOfPlan(reader, session.plan_id)
    .innerJoin('session_accounts', 'session_id', 'id')
    .select('handoffs')
    .where('seq', '<', session.seq)
    .orderBy('seq')
    .execute();
  const handoffs = earlier.flatMap((row) => fromJson(row.handoffs));
  return handoffs.findLast(({ to_agent }) => /^revisionist$/i.test(to_agent))?.reason;
}

function rootCause(context: Record<string, unknown>, setbacks: Setback[]): string {
  const stated = firstText(context, [
    'root_cause_analysis',
    'root_cause',
    'error_details',
    'error',
  ]);
  const causes = setbacks.map(
    ({ kind, title, notes }) =>
      `"${title}" ${kind === 'failed' ? 'failed' : 'was blocked'}: ${notes}`,
  );
  return [stated ?? [], causes].flat().join('\n') || 'No step was blocked, and no cause was given.';
}

/** A queue worker writes no summary, so its notes on the tasks that it repaired stand in for one. */
async function resolutions(
  reader: Reader,
  sessionId: string,
  setbacks: Setback[],
): Promise<string> {
  const repaired = (await claimsOf(reader, sessionId)).filter(
    ({ state, task_id }) =>
      state === 'completed' && setbacks.some((one) => one.task_id === task_id),
  );
  const notes = repaired.map((claim) => {
    const note = fromJson(claim.report)?.notes;
    return typeof note === 'string' ? note : `Completed ${claim.task_id}.`;
  });
  return notes.join('\n');
}

/** Each line or list item of a summary is one action. */
function actionsIn(summary: string): string[] {
  const lines = summary
    .split('\n')
    .map((line) => line.replace(/^\s*([-*•]|\d+[.)])\s+/, '').trim());
  return lines
    .filter(Boolean)
    .slice(0, 100)
    .map((line) => clip(line, 2000));
}
