import { defineFeature } from '../../engine/feature.ts';
import { triggerValidation } from './operations.ts';
import { closeSilentRuns } from './running.ts';

export const checks = defineFeature({
  operations: [triggerValidation],
  chores: [closeSilentRuns],
});
