import type { Migration } from './migration.ts';

export type ActivityTables = Record<never, never>;

export const activityMigration: Migration = { name: 'activity', statements: () => [] };
