import { defineFeature } from '../../engine/feature.ts';

export const costs = defineFeature({ operations: [] });
