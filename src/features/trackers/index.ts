import { defineFeature } from '../../engine/feature.ts';
import { importPlan } from './operations.ts';

export const trackers = defineFeature({ operations: [importPlan] });
