import type { Migration } from './migration.ts';

export type TrackerTables = Record<never, never>;

export const trackersMigration: Migration = { name: 'trackers', statements: () => [] };
