import { defineFeature, lazy } from '../../engine/feature.ts';
import {
  handBackOwnClaims,
  lapseOverdueClaims,
  renewalLookups,
  renewOnCall,
  renewOwnClaims,
} from './leases.ts';

export const queue = defineFeature({
  operations: {
    enqueue_task: async () => (await import('./operations/enqueue.ts')).enqueueTask,
    dequeue_task: async () => (await import('./operations/dequeue.ts')).dequeueTask,
    update_task_status: async () => (await import('./operations/status.ts')).updateTaskStatus,
    log_progress: async () => (await import('./operations/status.ts')).logProgress,
    get_task: async () => (await import('./operations/read.ts')).getTask,
    list_tasks: async () => (await import('./operations/read.ts')).listTasks,
    register_worker: async () => (await import('./operations/dequeue.ts')).registerWorker,
    edit_task: async () => (await import('./operations/enqueue.ts')).editTask,
    retry_task: async () => (await import('./operations/status.ts')).retryTask,
  },
  chores: [lapseOverdueClaims],
  lookups: {
    call: renewalLookups,
    brief: lazy(async () => (await import('./brief-sections.ts')).queueBriefLookups),
  },
  reactions: {
    'decision.resolved': lazy(
      async () => (await import('./transitions.ts')).applyAnswerOnSpentTask,
    ),
  },
  async aroundCall(ctx, call, next) {
    await renewOnCall(ctx, call);
    return next();
  },
  onTick: renewOwnClaims,
  onDisconnect: handBackOwnClaims,
  briefSections: lazy(async () => (await import('./brief-sections.ts')).queueBriefSections),
});
