import { defineFeature } from '../../engine/feature.ts';

export const briefs = defineFeature({ operations: [] });
