import { defineFeature } from '../../engine/feature.ts';

export const specs = defineFeature({ operations: [] });
