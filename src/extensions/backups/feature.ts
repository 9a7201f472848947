import { defineFeature } from '../../engine/feature.ts';

export const backups = defineFeature({
  operations: {
    create_backup: async () => (await import('./operations.ts')).createBackup,
    restore_backup: async () => (await import('./operations.ts')).restoreBackup,
  },
});
