import { defineFeature } from '../../engine/feature.ts';

export const gates = defineFeature({ operations: [] });
