import { defineFeature } from '../../engine/feature.ts';

export const journal = defineFeature({ operations: [] });
