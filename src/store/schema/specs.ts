import type { Migration } from './migration.ts';

export type SpecTables = Record<never, never>;

export const specsMigration: Migration = { name: 'specs', statements: () => [] };
