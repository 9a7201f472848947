import { defineFeature } from '../../engine/feature.ts';

export const trackers = defineFeature({ operations: [] });
