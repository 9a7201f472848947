import type { Migration } from './migration.ts';

export type KnowledgeTables = Record<never, never>;

export const knowledgeMigration: Migration = { name: 'knowledge', statements: () => [] };
