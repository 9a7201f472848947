import * as z from 'zod';
import { requireTask } from '../../../core/tasks/api.ts';
import type { Context } from '../../../engine/context.ts';
import { name, taskId } from '../../../engine/fields.ts';
import { defineOperation } from '../../../engine/operation.ts';
import { blocks } from '../../../kernel/markdown.ts';
import { plural } from '../../../kernel/text.ts';
import type { TaskRow } from '../../../store/schema/queue.ts';
import { type ReviewRow, VERDICTS } from '../../../store/schema/reviews.ts';
import { givenComments } from '../comments.ts';
import { isAuthor, isLaunchedReviewer, ownWork } from '../impartiality.ts';
import { openReviews, reviewsOf } from '../records.ts';
import { composeReviewBrief, STANDARD } from '../review-brief.ts';
import { takeReview } from '../reviewers.ts';
import { giveVerdict } from '../verdicts.ts';
import { presentVerdict, verdictResult } from '../views.ts';

/** Leaves room in one reply for the proof and the earlier comments. */
const TASK_TOKENS = 1000;

const reviewerName = name.describe('A name for the reviewer.');

export const dequeueReview = defineOperation({
  name: 'dequeue_review',
  description: "Take another agent's work that waits for review. task_id is null if there is none.",
  role: 'agent',
  tool: 'all',
  input: z.object({
    worker_id: reviewerName,
    task_id: taskId.optional().describe('Take this one instead of the oldest.'),
  }),
  output: z.union([
    z.object({ task_id: z.string(), submission_id: z.string(), brief: z.string() }),
    z.object({ task_id: z.null(), reason: z.string() }),
  ]),
  async handler(ctx, { worker_id, task_id }) {
    const wanted = task_id === undefined ? undefined : await requireTask(ctx.store, task_id);
    const open = (await openReviews(ctx.store)).filter(
      (review) => review.task_id === (wanted?.id ?? review.task_id),
    );
    const passed = { 'for a person': 0, 'your own work': 0, 'with another reviewer': 0 };
    for (const review of open) {
      const task = await requireTask(ctx.store, review.task_id);
      if (review.waits_for === 'person') passed['for a person'] += 1;
      else if (await isAuthor(ctx, task, { worker_id })) passed['your own work'] += 1;
      else if (await takeReview(ctx, review)) return presentReview(ctx, task, review);
      else passed['with another reviewer'] += 1;
    }
    const why = Object.entries(passed).flatMap(([how, count]) =>
      count > 0 ? `${plural(count, 'review is', 'reviews are')} ${how}` : [],
    );
    const none = wanted ? `${wanted.id} is ${wanted.status}` : 'No work waits for review';
    return { task_id: null, reason: `${why.join('; ') || none}.` };
  },
});

async function presentReview(ctx: Context, task: TaskRow, { submission_id }: ReviewRow) {
  const brief = blocks(
    'Review the work on this task, and change no files. The work is in git, and not in your ' +
      `checkout. ${STANDARD} Give your verdict with submit_review.`,
    await composeReviewBrief(ctx, task, TASK_TOKENS),
  );
  return { task_id: task.id, submission_id, brief };
}

export const submitReview = defineOperation({
  name: 'submit_review',
  description: "Give your verdict on another agent's work.",
  role: 'agent',
  tool: 'worker',
  input: z
    .object({
      task_id: taskId,
      verdict: z.enum(VERDICTS).describe('revise sends the work back with your words.'),
      summary: z.string().trim().max(8000).default('').describe('Why.'),
      comments: givenComments,
      submission_id: name
        .optional()
        .meta({ description: 'Default: the one that you were given.', unlisted: true }),
      worker_id: reviewerName.optional().meta({ unlisted: true }),
    })
    .refine((given) => given.verdict === 'approve' || given.summary || given.comments.length > 0, {
      path: ['summary'],
      error: 'is needed unless there are comments, so that the author knows what to change.',
    }),
  output: verdictResult,
  async handler(ctx, { task_id, submission_id, worker_id, ...words }) {
    const task = await requireTask(ctx.store, task_id);
    const reviews = await reviewsOf(ctx.store, task.id);
    // A launched reviewer may have the name of the author's seat, but it is a fresh launch.
    const launched = reviews.find((review) => isLaunchedReviewer(ctx, review));
    const given = launched ?? reviews.find((review) => wasGivenTo(ctx, review, worker_id));
    const reviewer = (launched ? undefined : worker_id) ?? given?.reviewer ?? ctx.actor;
    const hints = { worker_id: worker_id ?? given?.reviewer ?? undefined };
    if (!launched && (await isAuthor(ctx, task, hints))) throw ownWork(task);
    const submissionId = submission_id ?? given?.submission_id;
    const ruling = { ...words, by: 'agent' as const, reviewer, submissionId };
    return presentVerdict(await giveVerdict(ctx, task, ruling));
  },
});

/** Whether `dequeue_review` gave this review to the caller. */
function wasGivenTo({ caller }: Context, review: ReviewRow, workerId = caller.workerId): boolean {
  if (review.reviewer === null || review.pid !== null) return false;
  return workerId === undefined ? review.connection_id === caller.id : review.reviewer === workerId;
}
