import * as z from 'zod';
import { claimsOf, type SessionFacts } from '../../../agents/sessions/api.ts';
import { unique } from '../../../kernel/collections.ts';
import { listSome, plural } from '../../../kernel/text.ts';
import { fromJson } from '../../../store/json.ts';
import type { ClaimRow } from '../../../store/schema/queue.ts';
import type { SessionRow } from '../../../store/schema/sessions.ts';
import type { Reader } from '../../../store/sql.ts';

const MOST_EVENTS = 200;

/** What the queue keeps of why a claim ended, in the claim's report or in an event. */
const ending = z.object({
  problem: z.object({ message: z.string() }).optional().catch(undefined),
  reason: z.string().optional().catch(undefined),
  spawned: z.array(z.string()).catch([]),
});

/** One go at a task, with all that Baton knows of it without being told. */
export type Try = Awaited<ReturnType<typeof triesOf>>[number];

export async function triesOf(reader: Reader, session: SessionRow, tasks: SessionFacts['tasks']) {
  const claims = await claimsOf(reader, session.id);
  const events = await eventsOf(reader, session.id);
  return claims.flatMap((claim, index) => {
    const task = tasks[index];
    if (!task) return [];
    const stop = events.find(({ data }) => data.claim_id === claim.id);
    const { problem, reason, spawned } = ending.parse({ ...fromJson(claim.report), ...stop?.data });
    const successor = claims.slice(index + 1).find(({ task_id }) => task_id === claim.task_id);
    const progress = events
      .filter(({ type, task_id }) => type === 'task.progress' && task_id === claim.task_id)
      .filter(({ at }) => at >= claim.started_at && at < (successor?.started_at ?? Infinity))
      .map(({ data }) => String(data.message));
    return {
      ...task,
      cause: problem?.message ?? reason,
      progress,
      followUps: spawned,
      savedAt: fromJson(claim.work)?.ref,
      isInReview: stop?.type === 'task.in_review',
      isLast: successor === undefined,
      wasDropped: wasDropped(session, claim),
    };
  });
}

async function eventsOf(reader: Reader, sessionId: string) {
  const rows = await reader.db
    .selectFrom('events')
    .select(['type', 'task_id', 'at', 'data'])
    .where('session_id', '=', sessionId)
    .where('type', 'in', ['task.progress', 'task.blocked', 'task.in_review'])
    .orderBy('id', 'desc')
    .limit(MOST_EVENTS)
    .execute();
  return rows.reverse().map((row) => ({ ...row, data: fromJson(row.data) }));
}

/** The agent left while it held the task. A runner, which stops agents itself, always gives a reason. */
function wasDropped(session: SessionRow, { state, ended_at }: ClaimRow): boolean {
  if (session.origin === 'runner' || session.state === 'open') return false;
  if (state !== 'handed_back') return state === 'held' || state === 'lapsed';
  const isAtEnd = session.end_cause === 'finished' && ended_at === session.ended_at;
  return isAtEnd || (ended_at ?? 0) > session.active_at;
}

const OUTCOMES: Record<Try['outcome'], string> = {
  held: 'Still held',
  completed: 'Completed',
  failed: 'Failed at',
  lapsed: 'Went silent on',
  handed_back: 'Handed back',
  blocked: 'Was blocked on',
  cancelled: 'Was cancelled on',
};

function verbOf({ outcome, isInReview }: Try): string {
  return isInReview ? 'Handed in' : OUTCOMES[outcome];
}

/** `Failed at TASK-003 (Add refunds): 3 refusals. Checks failed: test exited with 1.` */
export function describeTry(one: Try): string {
  const { task_id, title, evidence, proof_level, attempts, cause } = one;
  const remarks = [
    evidence && `evidence ${evidence}`,
    proof_level?.replace('_', ' '),
    attempts > 0 && plural(attempts, 'refusal'),
  ].filter(Boolean);
  const outcome = `${verbOf(one)} ${task_id} (${title})${remarks.length > 0 ? `: ${remarks.join(', ')}` : ''}.`;
  return cause ? `${outcome} ${cause}` : outcome;
}

/** Stands in for a summary that the agent did not write. Undefined if it took no task. */
export function summariseTries(tries: Try[]): string | undefined {
  const [only] = tries;
  if (tries.length <= 1) return only && describeTry(only);
  const last = tries.filter(({ isLast }) => isLast);
  const idsOf = (verb: string) => last.flatMap((one) => (verbOf(one) === verb ? one.task_id : []));
  return unique(last.map(verbOf))
    .map((verb) => `${verb} ${listSome(idsOf(verb))}.`)
    .join(' ');
}

/** What the tries leave for others to do, a sentence for each. */
export function leftBy(tries: Try[]): string[] {
  return tries
    .filter(({ isLast }) => isLast)
    .flatMap(({ task_id, outcome, isInReview, followUps, savedAt }) => {
      if (isInReview) return `${task_id} waits for a review.`;
      if (followUps.length > 0) return `${task_id} is followed by ${listSome(followUps)}.`;
      if (outcome === 'completed' || outcome === 'cancelled') return [];
      const saved = savedAt ? ` Its work so far is saved at ${savedAt}.` : '';
      return `${task_id} is ${outcome === 'blocked' ? 'blocked' : 'unfinished'}.${saved}`;
    });
}
