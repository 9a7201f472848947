import { claimsOn, findTask } from '../../core/tasks/api.ts';
import type { Tx } from '../../engine/context.ts';
import { isoTime } from '../../kernel/clock.ts';
import { groupBy, unique } from '../../kernel/collections.ts';
import { clip, oneLine } from '../../kernel/text.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import type { HandoffStats, IncidentReport } from '../../store/schema/session-shapes.ts';
import type { SessionAccountRow, SessionRow, Setback } from '../../store/schema/sessions.ts';
import { compiled, type Reader } from '../../store/sql.ts';
import { statsOf, unobservedInAll } from './counters.ts';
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

function isRevisionistType(agentType: string): boolean {
  return agentType.toLowerCase() === REVISIONIST.toLowerCase();
}

export function isRevisionist(session: SessionRow): boolean {
  return isRevisionistType(session.agent_type);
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

/**
 * Whoever takes up a task after a failed run is a Revisionist. A person's retry starts the count of
 * runs afresh, and then only the task's earlier claims tell.
 */
export async function noteTakenTask(tx: Tx, sessionId: string, task: TaskRow): Promise<void> {
  if (task.retry_count === 0) {
    const claims = task.problem === null ? [] : await claimsOn(tx, task.id);
    const verdict = claims.find(({ state }) => ['completed', 'failed', 'lapsed'].includes(state));
    if (!verdict || verdict.state === 'completed') return;
  }
  await patchSession(tx, sessionId, { agent_type: REVISIONIST });
  await addSetbacks(tx, sessionId, [setbackOf('failed', task)]);
}

export const selectSetbacks = compiled((db, { sessionId }: { sessionId: string }) =>
  db.selectFrom('session_accounts').select('setbacks').where('session_id', '=', sessionId),
);

async function failuresMetBy(reader: Reader, sessionId: string | null): Promise<Setback[]> {
  const rows = sessionId === null ? [] : await selectSetbacks(reader, { sessionId });
  return rows.flatMap((row) => fromJson(row.setbacks)).filter(({ kind }) => kind === 'failed');
}

/** Whether the session took the task up after a failed run. */
export async function isMending(reader: Reader, sessionId: string | null, task?: TaskRow) {
  return (await failuresMetBy(reader, sessionId)).some(({ task_id }) => task_id === task?.id);
}

/**
 * Writes a session's reports as things stand, in place of earlier ones: one for a session that was
 * opened as a Revisionist, and otherwise one for each failed task that it took up, or for `taskId`.
 */
export async function reportIncidents(tx: Tx, session: SessionRow, taskId?: string) {
  const account = await accountOf(tx, session.id);
  if (isRevisionistType(session.opened_as)) {
    const setbacks = await noteBlockedSteps(tx, session);
    return writeReport(tx, session, { setbacks, account, planId: session.plan_id });
  }
  const failures = groupBy(await failuresMetBy(tx, session.id), ({ task_id }) => task_id);
  const taken = unique((await claimsOf(tx, session.id)).map(({ task_id }) => task_id));
  // A summary of several tasks does not say what was done about this one.
  const summary = taken.length === 1 ? account.summary : null;
  for (const [id, setbacks] of failures) {
    if (id !== (taskId ?? id)) continue;
    const planId = (await findTask(tx, id))?.plan_id ?? null;
    await writeReport(tx, session, {
      setbacks,
      account: { ...account, summary },
      planId,
      taskId: id,
    });
  }
}

interface Incident {
  setbacks: Setback[];
  account: Pick<SessionAccountRow, 'context' | 'summary'>;
  planId: string | null;
  taskId?: string;
}

async function writeReport(tx: Tx, session: SessionRow, incident: Incident): Promise<void> {
  const { setbacks, account, planId, taskId } = incident;
  const context = fromJson(account.context);
  const stats = statsOf(session, tx.now);
  const blocked_steps: string[] = [];
  for (const setback of setbacks) {
    blocked_steps.push(
      `Step ${await stepNumber(tx, setback.task_id)}: ${setback.title} — ${setback.notes}`,
    );
  }
  const report: IncidentReport = {
    plan_id: planId ?? '',
    task_id: taskId,
    session_id: session.id,
    agent_type: REVISIONIST,
    timestamp: isoTime(tx.now),
    trigger_reason: await triggerOf(tx, session, context, setbacks),
    root_cause_analysis: rootCause(context, setbacks),
    blocked_steps,
    resolution_actions: actionsIn(account.summary ?? (await resolutions(tx, session.id, setbacks))),
    stats_snapshot: stats,
    unobserved: unobservedInAll([session]),
    recommendations: RECOMMENDATIONS.flatMap(([applies, advice]) => (applies(stats) ? advice : [])),
  };
  const stored = { report: toJson<IncidentReport>(report) };
  await tx.db
    .insertInto('incident_reports')
    .values({ session_id: session.id, task_id: taskId ?? '', ...stored })
    .onConflict((conflict) => conflict.columns(['session_id', 'task_id']).doUpdateSet(stored))
    .execute();
  const data = { trigger_reason: clip(report.trigger_reason, 300) };
  await tx.emit({ type: 'session.incident_reported', sessionId: session.id, data });
}

/** Oldest first. */
export async function incidentReportsOf(reader: Reader, sessionId: string) {
  const reports = reader.db.selectFrom('incident_reports').select('report');
  const rows = await reports.where('session_id', '=', sessionId).orderBy('id').execute();
  return rows.map(({ report }) => fromJson(report));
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
  return handoffs.findLast(({ to_agent }) => isRevisionistType(to_agent))?.reason;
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
