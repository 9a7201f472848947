import { defineFeature } from '../../engine/feature.ts';

export const backups = defineFeature({ operations: [] });
