import { lockTask } from '../../core/tasks/api.ts';
import type { Context, Tx } from '../../engine/context.ts';
import { hasDied, thisProcess, whileRenewing } from '../../engine/leases.ts';
import { MINUTE, SECOND } from '../../kernel/clock.ts';
import type { ReviewRow } from '../../store/schema/reviews.ts';
import type { Reader } from '../../store/sql.ts';
import { askPerson, handToPerson } from './holding.ts';
import { MOST_FAILURES, WAIT_FOR_AGENT } from './policy.ts';
import { openReviewOf, patchReview, verdictsOn } from './records.ts';

// Which agent has which review. Taking one only keeps others from doing the same work: a verdict
// needs no lease, and the first one stands.

/** Short, because each renewal is also how a runner learns that the review is no longer wanted. */
const RUNNERS_LEASE = 20 * SECOND;
const HAND_STARTED_LEASE = 30 * MINUTE;

export function isTaken(ctx: Context, review: ReviewRow, now: number): boolean {
  return review.taken_until > now && !hasDied(ctx, review);
}

/** The review as it stands, if it still waits for an agent. */
async function stillWanted(tx: Tx, known: ReviewRow): Promise<ReviewRow | undefined> {
  const review = await openReviewOf(tx, known.task_id);
  const isSame = review?.submission_id === known.submission_id;
  return isSame && review.waits_for === 'agent' ? review : undefined;
}

function leaseUntil(review: ReviewRow, until: number): Partial<ReviewRow> {
  const overdue_at = review.overdue_at === null ? null : until + WAIT_FOR_AGENT;
  return { taken_until: until, overdue_at };
}

/** Gives the review to the caller's agent. Undefined if another has it, or it is no longer wanted. */
export function takeReview(ctx: Context, known: ReviewRow): Promise<ReviewRow | undefined> {
  const isRunner = ctx.caller.holder === 'runner';
  return ctx.write(async (tx) => {
    const review = await stillWanted(tx, known);
    if (!review) return undefined;
    const isRepeat = !isRunner && review.pid === null && review.reviewer === ctx.actor;
    if (isTaken(ctx, review, tx.now) && !isRepeat) return undefined;
    const data = { submission_id: review.submission_id };
    await tx.emit({ type: 'review.taken', task: await lockTask(tx, review.task_id), data });
    return patchReview(tx, review, {
      ...leaseUntil(review, tx.now + (isRunner ? RUNNERS_LEASE : HAND_STARTED_LEASE)),
      ...thisProcess(ctx),
      ...(!isRunner && { pid: null }),
      reviewer: ctx.actor,
      worktree: null,
      connection_id: ctx.caller.id,
    });
  });
}

function isOurs(ctx: Context, review: ReviewRow, taken: ReviewRow): boolean {
  return review.connection_id === ctx.caller.id && review.reviewer === taken.reviewer;
}

/** The verdict that the agent which took the review has given with Baton's tool, if it has. */
export async function verdictBy(reader: Reader, taken: ReviewRow) {
  return (await verdictsOn(reader, taken.task_id)).find(
    ({ submission_id, reviewer, reviewer_kind }) =>
      submission_id === taken.submission_id &&
      reviewer === taken.reviewer &&
      reviewer_kind === 'agent',
  );
}

/** Keeps a runner's review for as long as the work runs. The signal aborts if it is no longer wanted. */
export function whileReviewing<T>(
  ctx: Context,
  taken: ReviewRow,
  work: (unwanted: AbortSignal) => Promise<T>,
): Promise<T> {
  const renew = async (tx: Tx, until: number) => {
    const review = await stillWanted(tx, taken);
    // An agent that has given its verdict is left to finish, and to say what it used.
    if (!review) return (await verdictBy(tx, taken)) !== undefined;
    if (isOurs(ctx, review, taken)) await patchReview(tx, review, leaseUntil(review, until));
    return isOurs(ctx, review, taken);
  };
  const lease = { what: `Renewing the review of ${taken.task_id}`, duration: RUNNERS_LEASE, renew };
  return whileRenewing(ctx, lease, work);
}

/** From here on, whoever calls from this checkout is known as the reviewer. */
export async function placeReviewer(ctx: Context, taken: ReviewRow, worktree: string) {
  await ctx.write((tx) => patchReview(tx, taken, { worktree }));
}

/**
 * Frees a review that ended with no verdict. A `failure` is the reviewer's own, and the last one
 * that is allowed, or one that `isFinal`, hands the review to a person. Returns whether it did.
 */
export function releaseReview(
  ctx: Context,
  taken: ReviewRow,
  failure?: string,
  isFinal = false,
): Promise<boolean> {
  return ctx.write(async (tx) => {
    const found = await stillWanted(tx, taken);
    if (!found || !isOurs(ctx, found, taken)) return false;
    const failures = found.failures + Number(failure !== undefined);
    const review = await patchReview(tx, found, { ...leaseUntil(found, tx.now), failures });
    if (failure === undefined) return false;
    const data = { submission_id: review.submission_id, reason: failure };
    await tx.emit({ type: 'review.failed', task: await lockTask(tx, review.task_id), data });
    if (failures < MOST_FAILURES && !isFinal) return false;
    const tries = isFinal ? '' : ` in ${failures} tries`;
    await handToPerson(tx, review, `No reviewer gave a verdict${tries}. ${failure}`);
    return true;
  });
}

/** Tells a person at once that no agent can review it for now. One that comes later still may. */
export async function reportNoReviewer(ctx: Context, known: ReviewRow, why: string) {
  if (known.overdue_at === null) return;
  await ctx.write(async (tx) => {
    const review = await stillWanted(tx, known);
    if (review) await askPerson(tx, review, { why: `No agent can review it: ${why}.` });
  });
}
