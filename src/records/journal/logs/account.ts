import { digestOf, findHandoffs, pointsOf } from '../../../agents/handoffs/api.ts';
import { accountOf, requireSession, sessionFacts } from '../../../agents/sessions/api.ts';
import { requirePlan } from '../../../core/tasks/api.ts';
import { unique } from '../../../kernel/collections.ts';
import { listSome } from '../../../kernel/text.ts';
import { fromJson } from '../../../store/json.ts';
import type { Store } from '../../../store/store.ts';
import { summariseTries, triesOf } from './tries.ts';

export type LogAccount = Awaited<ReturnType<typeof accountForLog>>;

/** What a session's log tells. Each query is by key, so the cost does not grow with history. */
export async function accountForLog(store: Store, sessionId: string) {
  const facts = await sessionFacts(store, sessionId);
  const session = await requireSession(store, sessionId);
  const own = await accountOf(store, sessionId);
  const handoffs = await findHandoffs(store, { sessionId }, 20);
  const plan = facts.plan_id === null ? undefined : await requirePlan(store, facts.plan_id);
  const [latest] = handoffs;
  const digest = latest && digestOf(latest);
  const context = fromJson(own.context);

  const titles = unique(facts.tasks.map(({ title }) => title));
  const tries = await triesOf(store, session, facts.tasks);
  const ownSummary = firstText(facts.summary, digest?.summary);
  const nextStep = latest && `For ${latest.next_agent}: ${latest.next_action}`;
  const notes = firstText(own.notes, nextStep, facts.notes);
  const isSummaryShown = ['', ownSummary, latest?.next_action].includes(digest?.summary);
  const hasLeftWord = firstText(ownSummary, own.notes) !== undefined;
  return {
    ...facts,
    number: session.seq,
    plan,
    objective:
      firstText(context.objective, context.goal, listSome(titles, 3), plan?.title, ownSummary) ??
      `Work as ${facts.agent_type}`,
    summary: ownSummary ?? summariseTries(tries),
    tries,
    /** The tasks that the agent walked away from, and of which it told its successor nothing. */
    dropped: tries
      .filter(({ wasDropped, isLast, progress }) => wasDropped && isLast && progress.length === 0)
      .flatMap(({ task_id }) => (hasLeftWord ? [] : task_id)),
    /** Those given as the session ended, rather than taken from a handoff or a task. */
    partingNotes: firstText(own.notes),
    notes,
    handoffs,
    handoffPoints: digest ? [...(isSummaryShown ? [] : [digest.summary]), ...pointsOf(digest)] : [],
    previousLog: await previousLogOf(store, session.seq),
  };
}

/** Only the last few sessions are looked at, as a search for the worktree could read them all. */
async function previousLogOf(store: Store, seq: number): Promise<string | undefined> {
  const recent = await store.db
    .selectFrom('sessions')
    .leftJoin('session_logs', 'session_logs.session_id', 'sessions.id')
    .select(['seq', 'worktree', 'path'])
    .where('seq', '<=', seq)
    .orderBy('seq', 'desc')
    .limit(20)
    .execute();
  const [own, ...earlier] = recent;
  return (
    earlier.find(({ worktree, path }) => path && worktree === own?.worktree)?.path ?? undefined
  );
}

function firstText(...candidates: unknown[]): string | undefined {
  return candidates.find((text): text is string => typeof text === 'string' && text.trim() !== '');
}
