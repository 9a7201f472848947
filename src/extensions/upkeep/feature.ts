import { defineFeature, lazy } from '../../engine/feature.ts';

export const upkeep = defineFeature({
  operations: {
    judge_fast_track: async () => (await import('./fast-track/operation.ts')).judgeFastTrack,
    fast_track_task: async () => (await import('./fast-track/operation.ts')).fastTrackTask,
    run_maintenance: async () => (await import('./maintenance.ts')).runMaintenance,
  },
  chores: [
    {
      due: (db, now) => db.selectFrom('schedules').select('name').where('due_at', '<=', now),
      run: lazy(async () => (await import('./maintenance.ts')).queueDueMaintenance),
    },
  ],
  reactions: {
    'checks.finished': lazy(async () => (await import('./validation.ts')).followUpChecks),
    'decision.resolved': lazy(async () => (await import('./validation.ts')).applyAnswerOnCheck),
  },
  effects: {
    'gate.approved': lazy(async () => (await import('./maintenance.ts')).followGate),
    'gate.reopened': lazy(async () => (await import('./maintenance.ts')).followGate),
    'worker.registered': lazy(async () => (await import('./maintenance.ts')).startUngated),
  },
  wouldQueueFix: lazy(async () => (await import('./validation.ts')).wouldRequestFix),
  guardCompletion: lazy(
    async () => (await import('./fast-track/operation.ts')).assertStillCosmetic,
  ),
});
