import * as z from 'zod';
import { evidence, findTasks, proofLevel } from '../../core/tasks/api.ts';
import { isoTime, isoTimeOrNull } from '../../kernel/clock.ts';
import { unique } from '../../kernel/collections.ts';
import { clip } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import { CLAIM_STATES, type ClaimRow } from '../../store/schema/queue.ts';
import {
  counter,
  finding,
  handoffStats,
  incidentReport,
  reportedStats,
  sessionHandoff,
  statsValidation,
} from '../../store/schema/session-shapes.ts';
import {
  END_CAUSES,
  SESSION_ORIGINS,
  SESSION_STATES,
  type SessionRow,
} from '../../store/schema/sessions.ts';
import type { Reader } from '../../store/sql.ts';
import type { Store } from '../../store/store.ts';
import { statsOf, unobservedIn } from './counters.ts';
import { incidentReportsOf } from './incidents.ts';
import { proofByClaim } from './proof-by-claim.ts';
import { accountOf, claimsOf, requireSession } from './records.ts';

const texts = z.array(z.string());
const textOrNull = z.string().nullable();

export const sessionSummary = z.object({
  session_id: z.string(),
  agent_type: z.string(),
  worker_id: textOrNull,
  plan_id: textOrNull,
  state: z.enum(SESSION_STATES),
  started_at: z.string(),
  ended_at: textOrNull,
  summary: textOrNull,
  handoff_stats: handoffStats,
  unobserved: z.array(counter).describe('Counters that nothing was in a position to increment.'),
  discrepancies: z.number().describe("How often the agent's account differed from Baton's."),
});
type SessionSummary = z.output<typeof sessionSummary>;

export function summariseSession(session: SessionRow & { summary: string | null }, now: number) {
  return {
    session_id: session.id,
    agent_type: session.agent_type,
    worker_id: session.worker_id,
    plan_id: session.plan_id,
    state: session.state,
    started_at: isoTime(session.started_at),
    ended_at: isoTimeOrNull(session.ended_at),
    summary: session.summary && clip(session.summary, 300),
    handoff_stats: statsOf(session, now),
    unobserved: unobservedIn(session),
    discrepancies: session.discrepancies,
  } satisfies SessionSummary;
}

const takenTask = z.object({
  task_id: z.string(),
  title: z.string(),
  outcome: z.enum(CLAIM_STATES),
  evidence,
  proof_level: proofLevel,
  attempts: z.number().describe('Completions that were refused.'),
  notes: textOrNull,
});

export const sessionView = sessionSummary.extend({
  origin: z.enum(SESSION_ORIGINS),
  end_cause: z.enum(END_CAUSES).nullable(),
  client: textOrNull,
  host: z.string(),
  worktree: textOrNull,
  branch: textOrNull.describe('The branch when the session began.'),
  commit: textOrNull.describe('The commit when the session began.'),
  briefed: z.boolean(),
  notes: textOrNull.describe('For the next session.'),
  artifacts: texts,
  agent_reported_stats: reportedStats.optional(),
  stats_validation: statsValidation.optional(),
  findings: z.array(finding),
  incident_report: incidentReport.optional().describe('The latest of its reports.'),
  incident_reports: z
    .array(incidentReport)
    .describe('A queue worker has one for each failed task.'),
  context_bundle: texts,
  handoffs: z.array(sessionHandoff),
  tasks: z.array(takenTask),
  files_changed: texts.describe('As git saw them.'),
});
export type SessionFacts = z.output<typeof sessionView>;

/** All that is known of a session. */
export async function sessionFacts(store: Store, id: string): Promise<SessionFacts> {
  const session = await requireSession(store, id);
  const account = await accountOf(store, id);
  const claims = await claimsOf(store, id);
  const start = fromJson(account.baseline ?? claims[0]?.baseline ?? null);
  const validation = fromJson(account.stats_validation) ?? undefined;
  const handoffs = fromJson(account.handoffs);
  const tasks = await tasksTakenBy(store, id, claims);
  const reports = await incidentReportsOf(store, id);
  const claimed = claims.flatMap((claim) => fromJson(claim.work)?.files ?? []);
  return {
    ...summariseSession({ ...session, summary: null }, await store.now()),
    summary: account.summary,
    origin: session.origin,
    end_cause: session.end_cause,
    client: session.client,
    host: session.host,
    worktree: session.worktree,
    branch: start?.branch ?? null,
    commit: start?.commit ?? null,
    briefed: session.briefed === 1 || session.steps_attempted > 0,
    notes:
      account.notes ?? handoffs.at(-1)?.reason ?? tasks.findLast((t) => t.notes)?.notes ?? null,
    artifacts: fromJson(account.artifacts),
    agent_reported_stats: validation?.agent_reported,
    stats_validation: session.state === 'open' ? undefined : validation,
    findings: fromJson(account.findings),
    incident_report: reports.at(-1),
    incident_reports: reports,
    context_bundle: fromJson(session.bundle),
    handoffs,
    tasks,
    files_changed: unique([...fromJson(account.files_changed), ...claimed]).sort(),
  };
}

async function tasksTakenBy(reader: Reader, sessionId: string, claims: ClaimRow[]) {
  const proofs = await proofByClaim(reader, sessionId);
  const levels = new Map(proofs.map(({ claimId, level }) => [claimId, level]));
  const rows = await findTasks(reader, unique(claims.map((claim) => claim.task_id)));
  const tasks = new Map(rows.map((task) => [task.id, task]));
  return claims.map((claim): z.output<typeof takenTask> => {
    const task = tasks.get(claim.task_id);
    const notes = fromJson(claim.report)?.notes;
    return {
      task_id: claim.task_id,
      title: task?.title ?? '',
      outcome: claim.state,
      evidence: (claim.state === 'completed' && task?.evidence) || null,
      proof_level: levels.get(claim.id) ?? null,
      attempts: claim.attempts,
      notes: typeof notes === 'string' ? notes : null,
    };
  });
}
