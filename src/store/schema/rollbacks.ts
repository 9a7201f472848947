import type { Migration } from './migration.ts';

export type RollbackTables = Record<never, never>;

export const rollbacksMigration: Migration = { name: 'rollbacks', statements: () => [] };
