import { defineFeature } from '../../engine/feature.ts';

export const board = defineFeature({ operations: [] });
