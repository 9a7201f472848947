import type { Flag, Json } from '../json.ts';
import type { Migration } from './migration.ts';

export const ASSESSMENT_STATUSES = [
  'in_progress',
  /** Every assessor has ended, and none with a result. */
  'inconclusive',
  'awaiting_approval',
  'approved',
  'rejected',
  'superseded',
] as const;
type AssessmentStatus = (typeof ASSESSMENT_STATUSES)[number];

export const ASSESSOR_STATUSES = [
  'pending',
  'in_progress',
  'complete',
  'failed',
  'timed_out',
] as const;
export type AssessorStatus = (typeof ASSESSOR_STATUSES)[number];

/** The healthiest first. */
export const RECOMMENDATIONS = ['MAINTAIN', 'ENHANCE', 'REFACTOR', 'REWRITE'] as const;
export type Recommendation = (typeof RECOMMENDATIONS)[number];

export const PROJECT_SIZES = ['small', 'medium', 'large', 'enterprise'] as const;
export type ProjectSize = (typeof PROJECT_SIZES)[number];

/** What Baton measured itself. Lines are those of source files that are not blank. */
export interface RepositoryFacts {
  commit: string | null;
  size: ProjectSize;
  lines: number;
  source_files: number;
  languages: { language: string; files: number; lines: number }[];
  folders: { folder: string; lines: number }[];
  test_files: number;
  test_lines: number;
  ci: string[];
  /** The count is null for a manifest that Baton cannot read. */
  manifests: { path: string; dependencies: number | null }[];
  /** Whether there is anything for the frontend, backend and data assessors to look at. */
  areas: ('frontend' | 'backend' | 'data')[];
}

export interface AssessmentFinding {
  text: string;
  severity?: 'critical' | 'high' | 'medium' | 'low' | undefined;
  location?: string | undefined;
  /** The assessor's own id for it. */
  reference?: string | undefined;
  effort?: string | undefined;
  mitigation?: string | undefined;
}

export interface AssessorResult {
  section: string;
  /** In hundredths: 100 to 1,000. */
  score: number;
  strengths: AssessmentFinding[];
  weaknesses: AssessmentFinding[];
  recommendations: AssessmentFinding[];
  issues: AssessmentFinding[];
  risks: AssessmentFinding[];
  effort: string | null;
  metrics: Record<string, unknown>;
  details: Record<string, unknown>;
}

export interface AssessmentRow {
  id: string;
  seq: number;
  status: AssessmentStatus;
  /** Its assessors were not listed at the start: each names the next. */
  is_sequential: Flag;
  facts: Json<RepositoryFacts>;
  /** How long each assessor may work, in milliseconds. */
  time_limit: number;
  plan_id: string | null;
  /** Counts the assessors' endings, so that a document can show which of them it has. */
  revision: number;
  decision_id: string | null;
  /** What a person chose, which need not be what was recommended. */
  chosen: Recommendation | null;
  started_at: number;
  decided_at: number | null;
  decided_by: string | null;
}

export interface AssessorRow {
  assessment_id: string;
  position: number;
  /** As the caller wrote it. */
  agent: string;
  /** In hundredths. */
  weight: number;
  status: AssessorStatus;
  task_id: string | null;
  result: Json<AssessorResult> | null;
  /** Why there is no result. */
  reason: string | null;
  started_at: number | null;
  ended_at: number | null;
  /** Null once nothing more is awaited from it. */
  deadline: number | null;
}

export interface AssessmentTables {
  assessments: AssessmentRow;
  assessors: AssessorRow;
}

export const assessmentsMigration: Migration = {
  name: 'assessments',
  statements: ({ key }) => [
    `create table assessments (
      id ${key} primary key,
      seq bigint not null unique,
      status ${key} not null,
      is_sequential integer not null,
      facts text not null,
      time_limit bigint not null,
      plan_id ${key},
      revision integer not null,
      decision_id ${key},
      chosen text,
      started_at bigint not null,
      decided_at bigint,
      decided_by text
    )`,
    `create table assessors (
      assessment_id ${key} not null,
      position integer not null,
      agent text not null,
      weight integer not null,
      status ${key} not null,
      task_id ${key},
      result text,
      reason text,
      started_at bigint,
      ended_at bigint,
      deadline bigint,
      primary key (assessment_id, position)
    )`,
    'create index assessors_by_deadline on assessors (deadline)',
  ],
};
