import { defineFeature, lazy } from '../../engine/feature.ts';
import { holdIfAsked } from './judging.ts';
import { withholdTasks } from './withholding.ts';

export const review = defineFeature({
  operations: {
    list_reviews: async () => (await import('./operations/read.ts')).listReviews,
    get_review: async () => (await import('./operations/read.ts')).getReview,
    approve_work: async () => (await import('./operations/person.ts')).approveWork,
    revise_work: async () => (await import('./operations/person.ts')).reviseWork,
    dequeue_review: async () => (await import('./operations/agent.ts')).dequeueReview,
    submit_review: async () => (await import('./operations/agent.ts')).submitReview,
  },
  aroundCall: withholdTasks,
  chores: [
    {
      due: (db, now) => db.selectFrom('reviews').select('task_id').where('overdue_at', '<=', now),
      run: lazy(async () => (await import('./holding.ts')).askAboutOverdueReviews),
    },
  ],
  reactions: {
    'task.in_review': lazy(async () => (await import('./holding.ts')).openReview),
    'task.edited': lazy(async () => (await import('./holding.ts')).handToPersonIfEdited),
    'task.cancelled': lazy(async () => (await import('./holding.ts')).dropReview),
    'task.reverted': lazy(async () => (await import('./holding.ts')).dropReview),
    'task.recalled': lazy(async () => (await import('./holding.ts')).dropReview),
    'task.requeued': lazy(async () => (await import('./verdicts.ts')).recordRetry),
    'decision.resolved': lazy(async () => (await import('./verdicts.ts')).applyAnswer),
  },
  judgeSubmission: (ctx, _work, soFar) => holdIfAsked(ctx, soFar),
  judgeUnseenWork: (ctx) => holdIfAsked(ctx, {}),
  decisionAbout: lazy(async () => (await import('./verdicts.ts')).questionAbout),
  lookups: { brief: lazy(async () => (await import('./brief-sections.ts')).sentBackLookups) },
  briefSections: lazy(async () => (await import('./brief-sections.ts')).sentBackSections),
});
