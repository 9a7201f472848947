import * as z from 'zod';
import { findTasks, requirePlan, requireTask } from '../../../core/tasks/api.ts';
import { name, taskId } from '../../../engine/fields.ts';
import { defineOperation } from '../../../engine/operation.ts';
import { pageArguments, pageFields, readPage } from '../../../engine/paging.ts';
import { isoTime } from '../../../kernel/clock.ts';
import { refused } from '../../../kernel/errors.ts';
import { REVIEWER_KINDS } from '../../../store/schema/reviews.ts';
import { openReviews } from '../records.ts';
import { roundsOf } from '../rounds.ts';
import { editsSince, requireRound } from '../staleness.ts';
import {
  reviewState,
  roundView,
  viewReviewState,
  viewRound,
  type WaitingReview,
  waitingReview,
} from '../views.ts';

export const listReviews = defineOperation({
  name: 'list_reviews',
  description: 'The work that waits for review, the riskiest first.',
  role: 'viewer',
  input: z.object({
    waits_for: z.enum(REVIEWER_KINDS).optional().describe('Only what waits for this reviewer.'),
    plan_id: name.optional().describe('Only tasks of this plan, by id or title.'),
    ...pageArguments,
  }),
  output: z.object({ ...pageFields, now: z.string(), reviews: z.array(waitingReview) }),
  async handler(ctx, { waits_for, plan_id, ...page }) {
    const { store } = ctx;
    const now = await store.now();
    const plan = plan_id === undefined ? undefined : await requirePlan(store, plan_id);
    const open = await openReviews(store);
    const ids = open.flatMap((one) =>
      (waits_for ?? one.waits_for) === one.waits_for ? one.task_id : [],
    );
    const waiting: WaitingReview[] = [];
    for (const task of await findTasks(store, ids)) {
      const latest = (await roundsOf(store, task)).at(-1);
      if (!latest || (plan && task.plan_id !== plan.id)) continue;
      const { round, submission_id, author, submitted_at, proof, files } = viewRound(latest, []);
      const work = { round, submission_id, author, submitted_at, proof };
      waiting.push({ ...viewReviewState(task, latest, now), ...work, files_changed: files.length });
    }
    waiting.sort((a, b) => b.risk - a.risk || ids.indexOf(a.task_id) - ids.indexOf(b.task_id));
    const { total, items, next_cursor } = await readPage(ctx, page, waiting, (review) => review);
    return { total, now: isoTime(now), reviews: items, next_cursor };
  },
});

const reviewDetail = reviewState.extend({
  ...roundView.shape,
  description: z.string(),
  task_version: z.number().describe('Pass it with a verdict, to have a later edit noticed.'),
  edited: z.array(z.string()).describe('The fields of the task that changed after this work.'),
  is_latest: z.boolean().describe('Only the latest submission can be given a verdict.'),
  landed_commit: z.string().nullable(),
  earlier_rounds: z.array(roundView).describe('The oldest first.'),
});
export type ReviewDetail = z.output<typeof reviewDetail>;

export const getReview = defineOperation({
  name: 'get_review',
  description:
    'One submission with its proof, its verdicts and their comments, and the rounds before it.',
  role: 'viewer',
  input: z.object({
    task_id: taskId,
    submission_id: name.optional().describe('Default: the latest that passed its checks.'),
  }),
  output: reviewDetail,
  async handler({ store }, { task_id, submission_id }) {
    const task = await requireTask(store, task_id);
    const rounds = await roundsOf(store, task);
    const round = submission_id ? requireRound(task, rounds, submission_id) : rounds.at(-1);
    if (!round) {
      const message = `${task.id} is ${task.status}, and no work on it has been submitted here.`;
      throw refused('NOTHING_SUBMITTED', message, { task_id: task.id, status: task.status });
    }
    const earlier = rounds.slice(0, round.number - 1);
    return {
      ...viewReviewState(task, round, await store.now()),
      ...viewRound(round, earlier),
      description: task.description,
      task_version: task.version,
      edited: await editsSince(store, task, round.submission?.task_version ?? task.version),
      is_latest: round === rounds.at(-1),
      landed_commit: task.landed_commit,
      earlier_rounds: earlier.map((one, index) => viewRound(one, earlier.slice(0, index))),
    };
  },
});
