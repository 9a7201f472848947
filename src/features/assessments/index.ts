import { defineFeature } from '../../engine/feature.ts';

export const assessments = defineFeature({ operations: [] });
