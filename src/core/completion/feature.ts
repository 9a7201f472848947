import { defineFeature, lazy } from '../../engine/feature.ts';

export const completion = defineFeature({
  operations: {
    complete_task: async () => (await import('./operations.ts')).completeTask,
    mark_done: async () => (await import('./operations.ts')).markDone,
    waive_check: async () => (await import('./operations.ts')).waiveCheck,
  },
  reactions: {
    'checks.finished': lazy(async () => (await import('./returning.ts')).leaveVerifying),
  },
  wouldQueueFix: lazy(async () => (await import('./refusal.ts')).wouldShareFix),
});
