import { defineFeature } from '../../engine/feature.ts';

export const memory = defineFeature({ operations: [] });
