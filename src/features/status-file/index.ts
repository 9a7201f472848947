import { defineFeature } from '../../engine/feature.ts';

export const statusFile = defineFeature({ operations: [] });
