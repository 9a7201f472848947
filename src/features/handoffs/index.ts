import { defineFeature } from '../../engine/feature.ts';

export const handoffs = defineFeature({ operations: [] });
