import { defineFeature } from '../../engine/feature.ts';
import { closeDeliveredJobs, withholdFurtherTasks } from './jobs.ts';
import { cleanUp, landWork } from './operations.ts';
import { refuseUnresolvedConflicts } from './repairs.ts';

export const landing = defineFeature({
  operations: [landWork, cleanUp],
  reactions: { 'task.landed': closeDeliveredJobs, 'task.requeued': closeDeliveredJobs },
  aroundCall: withholdFurtherTasks,
  guardCompletion: refuseUnresolvedConflicts,
});
