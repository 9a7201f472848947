import { defineFeature } from '../../engine/feature.ts';
import { closeDeliveredJobs, forgetLanding, withholdFurtherTasks } from './jobs.ts';
import { cleanUp, landWork } from './operations.ts';
import { refuseUnresolvedConflicts } from './repairs.ts';

export const landing = defineFeature({
  operations: [landWork, cleanUp],
  reactions: { 'task.landed': closeDeliveredJobs, 'task.requeued': forgetLanding },
  aroundCall: withholdFurtherTasks,
  guardCompletion: refuseUnresolvedConflicts,
});
