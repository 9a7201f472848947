import type { Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import { defineFeature, lazy } from '../../engine/feature.ts';
import { closeDeliveredJobs, endedJobLookups, withholdFurtherTasks } from './jobs.ts';
import { followGitFirst } from './reading-calls.ts';
import { forgetLanding } from './records.ts';
import { assertNotHeld } from './turns.ts';

const callOffRepairs = lazy(async () => (await import('./repairs.ts')).callOffRepairs);
const recallEarlyStarters = lazy(async () => (await import('./recalling.ts')).recallEarlyStarters);

/** A task that is open again will have other work to land. */
async function forgetWork(tx: Tx, event: DomainEvent): Promise<void> {
  await assertNotHeld(tx, event);
  await closeDeliveredJobs(tx, event);
  await forgetLanding(tx, event);
  if (event.task) await callOffRepairs(tx, event.task.id);
}

/** Work that was taken back before it landed may have been started on by its dependents. */
async function takeBack(tx: Tx, event: DomainEvent<'task.requeued'>): Promise<void> {
  await forgetWork(tx, event);
  const { task, data } = event;
  if (task?.result_commit && data.from === 'complete' && !data.landed_commit) {
    await recallEarlyStarters(tx, task.id);
  }
}

export const landing = defineFeature({
  operations: {
    land_work: async () => (await import('./operations.ts')).landWork,
    revert_work: async () => (await import('./reverts/operation.ts')).revertWork,
    clean_worktrees: async () => (await import('./operations.ts')).cleanUp,
  },
  reactions: {
    'task.landed': closeDeliveredJobs,
    'task.cancelled': closeDeliveredJobs,
    'task.requeued': takeBack,
    'task.reverted': forgetWork,
    'task.recalled': forgetWork,
  },
  aroundCall: (ctx, call, next) =>
    followGitFirst(ctx, call, () => withholdFurtherTasks(ctx, call, next)),
  lookups: {
    call: endedJobLookups,
    brief: lazy(async () => (await import('./reverts/brief-sections.ts')).revertLookups),
  },
  briefSections: lazy(async () => (await import('./reverts/brief-sections.ts')).revertSections),
  checkElsewhere: lazy(async () => (await import('./early-check.ts')).checkAheadOfLanding),
  guardCompletion: lazy(async () => (await import('./repairs.ts')).refuseUnresolvedConflicts),
});
