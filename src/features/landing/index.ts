import { defineFeature } from '../../engine/feature.ts';

export const landing = defineFeature({ operations: [] });
