import type { Migration } from './migration.ts';

export type RunnerTables = Record<never, never>;

export const runnerMigration: Migration = { name: 'runner', statements: () => [] };
