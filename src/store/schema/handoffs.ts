import type { Migration } from './migration.ts';

export type HandoffTables = Record<never, never>;

export const handoffsMigration: Migration = { name: 'handoffs', statements: () => [] };
