import { defineFeature } from '../../engine/feature.ts';
import { exportPlan, importPlan } from './operations.ts';

export const trackers = defineFeature({ operations: [importPlan, exportPlan] });
