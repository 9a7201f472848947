import { defineFeature } from '../../engine/feature.ts';

export const sessions = defineFeature({ operations: [] });
