import { defineFeature } from '../../engine/feature.ts';

export const decisions = defineFeature({ operations: [] });
