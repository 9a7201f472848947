import type { Migration } from './migration.ts';

export type AssessmentTables = Record<never, never>;

export const assessmentsMigration: Migration = { name: 'assessments', statements: () => [] };
