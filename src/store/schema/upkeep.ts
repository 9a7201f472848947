import type { Migration } from './migration.ts';

export type UpkeepTables = Record<never, never>;

export const upkeepMigration: Migration = { name: 'upkeep', statements: () => [] };
