import { defineFeature } from '../../engine/feature.ts';
import { createBackup, restoreBackup } from './operations.ts';

export const backups = defineFeature({ operations: [createBackup, restoreBackup] });
