import type { Migration } from './migration.ts';

export type AccessTables = Record<never, never>;

export const accessMigration: Migration = { name: 'access', statements: () => [] };
