import { type ClaimHints, callersDraft, claimsOn, findCallersClaim } from '../../core/tasks/api.ts';
import type { Context, Tx } from '../../engine/context.ts';
import { forbidden } from '../../kernel/errors.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import type { ReviewRow } from '../../store/schema/reviews.ts';
import { isInReviewCheckout } from './withholding.ts';

/** Whoever calls from the checkout that a runner made for a review is the reviewer that it launched. */
export function isLaunchedReviewer(ctx: Context, review: ReviewRow): boolean {
  const isHere = review.host === ctx.workspace.host && review.worktree === ctx.worktree;
  return review.pid !== null && review.worktree !== null && isHere;
}

/** Whether the caller has worked on the task: in its session, by its name, or in its launch. */
export async function isAuthor(ctx: Context, task: TaskRow, hints: ClaimHints): Promise<boolean> {
  const claims = await claimsOn(ctx.store, task.id);
  const authored = claims.filter(({ state, work }) => state === 'completed' || work !== null);
  // The name is enough, even under another token, from which the claim itself is out of reach.
  const name = hints.worker_id ?? ctx.caller.workerId;
  if (authored.some(({ worker_id }) => worker_id === name)) return true;
  const own = await findCallersClaim(ctx, task, hints);
  const sessions = await ctx.store.db
    .selectFrom('sessions')
    .select('id')
    .where('connection_id', '=', ctx.caller.id)
    .where('id', 'in', ['', ...authored.map(({ session_id }) => session_id)])
    .execute();
  return (
    sessions.length > 0 ||
    authored.some(({ id, session_id }) => id === own?.id || session_id === ctx.sessionId)
  );
}

export function ownWork(task: TaskRow) {
  const message = `You worked on ${task.id}, so its review is for another agent. Call dequeue_task.`;
  return forbidden('OWN_WORK', message, { task_id: task.id });
}

/** A shell has a person's rights, even the shell of an agent that a runner launched. */
export async function assertNotLaunched(tx: Tx, subject: string): Promise<void> {
  const advice = await adviceToLaunchedAgent(tx);
  if (advice === undefined) return;
  const message = `That is a person's verdict on ${subject}, and you are an agent. ${advice}`;
  throw forbidden('NEEDS_PERSON', message);
}

async function adviceToLaunchedAgent(tx: Tx): Promise<string | undefined> {
  const { worktree, workspace } = tx.ctx;
  if (isInReviewCheckout(tx.ctx)) return 'Give yours on your own review with submit_review.';
  const job = await tx.db
    .selectFrom('jobs')
    .select('claim_id')
    .where('state', '=', 'running')
    .where('host', '=', workspace.host)
    .where('worktree', '=', worktree)
    .executeTakeFirst();
  return job || (await callersDraft(tx)) ? 'Leave it to them.' : undefined;
}
