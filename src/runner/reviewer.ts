import { OwnCheckout } from '../core/checks/api.ts';
import { requireTask } from '../core/tasks/api.ts';
import {
  composeReviewBrief,
  giveVerdict,
  placeReviewer,
  REVIEW_CHECKOUT,
  verdictBy,
} from '../delivery/review/api.ts';
import type { Context } from '../engine/context.ts';
import { codeOf } from '../kernel/errors.ts';
import { maskSecrets } from '../kernel/secrets.ts';
import type { TaskRow } from '../store/schema/queue.ts';
import type { ReviewRow, VerdictRow } from '../store/schema/reviews.ts';
import { getDiff } from '../views/board/api.ts';
import type { Seat } from './board.ts';
import { runErrand } from './errand.ts';
import { composeReviewerPrompt, promptsFor, readVerdict } from './reviewer-prompt.ts';
import type { RunScope } from './scope.ts';

/** A reviewer has no other source for the task, so it gets more of it than a worker's brief has. */
const TASK_TOKENS = 8000;

export interface ReviewTerms {
  seat: Seat;
  task: TaskRow;
  review: ReviewRow;
  /** What to check out: the work, or the integration branch if nothing was changed. */
  commit: string;
  signal: AbortSignal;
}

export type ReviewOutcome =
  | { verdict: VerdictRow }
  /** The reviewer's own fault, which counts towards the limit. */
  | { failure: string; log?: string; isFinal?: boolean | undefined }
  /** Why it ended early, through no fault of the reviewer's. */
  | { interruption: string };

/** One launch of a reviewer, in a checkout that is thrown away. */
export async function launchReviewer(ctx: Context, scope: RunScope, terms: ReviewTerms) {
  const checkout = await OwnCheckout.open(ctx, terms.commit, REVIEW_CHECKOUT, { isForAgent: true });
  try {
    ctx.worktree = checkout.path;
    await placeReviewer(ctx, terms.review, checkout.path);
    return await reviewIn(ctx, scope, checkout, terms);
  } finally {
    ctx.worktree = ctx.caller.worktree;
    await ctx.attempt(`Removing ${checkout.path}`, () => checkout.remove());
  }
}

async function reviewIn(
  ctx: Context,
  scope: RunScope,
  checkout: OwnCheckout,
  { seat, task, review, signal }: ReviewTerms,
): Promise<ReviewOutcome> {
  const { submission_id } = review;
  const { files } = await ctx.call(getDiff, { task_id: task.id, submission_id });
  const prompt = composeReviewerPrompt(await composeReviewBrief(ctx, task, TASK_TOKENS), {
    taskId: task.id,
    prompts: promptsFor(seat.worker),
    files,
    setupFailed: !(await prepare(checkout, signal)),
  });
  const outcome = await runErrand(ctx, scope, seat, {
    role: 'reviewer',
    taskId: task.id,
    title: task.title,
    worktree: checkout.path,
    prompt,
    output: { folder: `${task.id}/review-${submission_id}`, name: `try-${review.failures + 1}` },
    env: { BATON_TASK_ID: task.id },
    signal,
    hasAnswered: async (words) =>
      (readVerdict(words, prompt) ?? (await verdictBy(ctx.store, review))) !== undefined,
  });

  const submitted = await verdictBy(ctx.store, review);
  if (submitted) return { verdict: submitted };
  if (outcome.kind === 'absent') return { interruption: outcome.reason };
  if (outcome.kind === 'stopped') {
    return { interruption: ctx.signal.aborted ? 'the run was stopped' : 'it is no longer wanted' };
  }
  const { log } = outcome;
  if (outcome.kind === 'failed') return { failure: outcome.reason, log, isFinal: outcome.isFinal };
  const printed = readVerdict(maskSecrets(outcome.words), maskSecrets(prompt));
  if (!printed) return { failure: 'The agent gave no verdict.', log };
  const ruling = { ...printed, by: 'agent' as const, submissionId: submission_id };
  return { verdict: (await giveVerdict(ctx, await requireTask(ctx.store, task.id), ruling)).given };
}

/** A set-up that the work has broken is something for the reviewer to see. */
async function prepare(checkout: OwnCheckout, signal: AbortSignal): Promise<boolean> {
  try {
    await checkout.prepare(signal);
    return true;
  } catch (error) {
    if (codeOf(error) !== 'SETUP_FAILED' || signal.aborted) throw error;
    return false;
  }
}
