import { defineFeature } from '../../engine/feature.ts';

export const knowledge = defineFeature({ operations: [] });
