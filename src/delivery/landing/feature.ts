import { defineFeature, lazy } from '../../engine/feature.ts';
import { closeDeliveredJobs, withholdFurtherTasks } from './jobs.ts';
import { followGitFirst } from './reading-calls.ts';
import { forgetLanding } from './records.ts';

export const landing = defineFeature({
  operations: {
    land_work: async () => (await import('./operations.ts')).landWork,
    clean_worktrees: async () => (await import('./operations.ts')).cleanUp,
  },
  reactions: {
    'task.landed': closeDeliveredJobs,
    'task.cancelled': closeDeliveredJobs,
    async 'task.requeued'(tx, event) {
      await closeDeliveredJobs(tx, event);
      await forgetLanding(tx, event);
    },
  },
  aroundCall: (ctx, call, next) =>
    followGitFirst(ctx, call, () => withholdFurtherTasks(ctx, call, next)),
  guardCompletion: lazy(async () => (await import('./repairs.ts')).refuseUnresolvedConflicts),
});
