import { defineFeature, lazy } from '../../engine/feature.ts';
import { closeDeliveredJobs, withholdFurtherTasks } from './jobs.ts';

export const landing = defineFeature({
  operations: {
    land_work: async () => (await import('./operations.ts')).landWork,
    clean_worktrees: async () => (await import('./operations.ts')).cleanUp,
  },
  reactions: {
    'task.landed': closeDeliveredJobs,
    'task.requeued': closeDeliveredJobs,
    'task.cancelled': closeDeliveredJobs,
  },
  aroundCall: withholdFurtherTasks,
  guardCompletion: lazy(async () => (await import('./repairs.ts')).refuseUnresolvedConflicts),
});
