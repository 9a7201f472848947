import { defineFeature } from '../../engine/feature.ts';

export const access = defineFeature({ operations: [] });
