import { defineFeature } from '../../engine/feature.ts';

export const activity = defineFeature({ operations: [] });
