import { defineFeature } from '../../engine/feature.ts';

export const notifications = defineFeature({ operations: [] });
