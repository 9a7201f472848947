import { defineFeature } from '../../engine/feature.ts';
import { queueBriefSections } from './brief-sections.ts';
import { handBackOwnClaims, lapseOverdueClaims, renewOnCall, renewOwnClaims } from './leases.ts';
import { dequeueTask, registerWorker } from './operations/dequeue.ts';
import { editTask, enqueueTask } from './operations/enqueue.ts';
import { getTask, listTasks } from './operations/read.ts';
import { logProgress, retryTask, updateTaskStatus } from './operations/status.ts';
import { applyAnswerOnSpentTask } from './transitions.ts';

export const queue = defineFeature({
  operations: [
    enqueueTask,
    dequeueTask,
    updateTaskStatus,
    logProgress,
    getTask,
    listTasks,
    registerWorker,
    editTask,
    retryTask,
  ],
  chores: [lapseOverdueClaims],
  reactions: { 'decision.resolved': applyAnswerOnSpentTask },
  async aroundCall(ctx, call, next) {
    await renewOnCall(ctx, call);
    return next();
  },
  onTick: renewOwnClaims,
  onDisconnect: handBackOwnClaims,
  briefSections: queueBriefSections,
});
