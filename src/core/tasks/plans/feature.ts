import { defineFeature } from '../../../engine/feature.ts';
import {
  archivePlan,
  createPlan,
  getPlan,
  listPlans,
  reopenPlan,
  updatePlan,
} from './operations.ts';

export const plans = defineFeature({
  operations: [createPlan, getPlan, listPlans, updatePlan, archivePlan, reopenPlan],
});
