import { defineFeature } from '../../engine/feature.ts';
import { closeSilentRuns } from './silent-runs.ts';

export const checks = defineFeature({
  operations: {
    trigger_validation: async () => (await import('./operations.ts')).triggerValidation,
  },
  chores: [closeSilentRuns],
});
