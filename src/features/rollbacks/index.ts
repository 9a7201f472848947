import { defineFeature } from '../../engine/feature.ts';

export const rollbacks = defineFeature({ operations: [] });
