import { defineFeature } from '../../engine/feature.ts';

export const upkeep = defineFeature({ operations: [] });
