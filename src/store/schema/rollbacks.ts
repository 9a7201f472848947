import type { Generated } from 'kysely';
import type { Flag, Json } from '../json.ts';
import type { Migration } from './migration.ts';

/** Most pressing first. */
export const TRIGGER_NAMES = [
  'data_corruption',
  'error_rate',
  'security_vulnerability',
  'p0_bug',
  'performance_degradation',
] as const;
export type Trigger = (typeof TRIGGER_NAMES)[number];

export const ROLLBACK_STATUSES = [
  'awaiting_approval',
  'rejected',
  'in_progress',
  'completed',
  'failed',
] as const;
export type RollbackStatus = (typeof ROLLBACK_STATUSES)[number];

export const CHECKLIST_ITEMS = [
  'old_version_running',
  'health_checks_passing',
  'error_rate_normalized',
  'functionality_verified',
  'monitoring_stable',
  'status_updated',
  'incident_documented',
  'stakeholders_notified',
  'root_cause_identified',
  'fix_planned',
] as const;
export type ChecklistItem = (typeof CHECKLIST_ITEMS)[number];

export interface VersionRow {
  version: string;
  /** The order in which Baton first heard of the versions. */
  seq: number;
  first_seen_at: number;
  last_healthy_at: number | null;
}

export interface HealthSampleTable {
  id: Generated<number>;
  version: string;
  at: number;
  error_rate_percent: number | null;
  response_time_p95_ms: number | null;
  healthy: Flag;
}

/** What is known of the harm, and of the deployment that did it. */
export interface Incident {
  deployment_id?: string | undefined;
  affected_components?: string[] | undefined;
  users_affected?: number | undefined;
  data_loss?: boolean | undefined;
  duration_minutes?: number | undefined;
}

export interface PostChecks {
  health_check?: 'passing' | 'failing' | undefined;
  error_rate_percent?: number | undefined;
  response_time_p95_ms?: number | undefined;
}

/** One run of the user's rollback command or health check. */
export interface CommandRun {
  name: 'command' | 'health_check';
  command: string;
  exit_code: number | null;
  timed_out: boolean;
  duration_ms: number;
  output: string;
}

/** What a fix needs before its rollout begins. */
export const CLEARANCE_ITEMS = ['fix', 'regression', 'security_review'] as const;

export interface Clearance {
  item: (typeof CLEARANCE_ITEMS)[number];
  evidence: 'verified' | 'reported';
  /** A task's id, or a person's words. */
  source: string;
  by: string;
}

export interface Redeploy {
  version: string;
  /** A rollout that an earlier release began has none. */
  clearances?: Clearance[] | undefined;
  steps: { percent: number; at: number; by: string }[];
}

export interface RollbackRow {
  id: string;
  seq: number;
  status: RollbackStatus;
  triggers: Json<Trigger[]>;
  reason: string;
  severity: 'critical' | 'high' | 'medium';
  auto_triggered: Flag;
  from_version: string;
  to_version: string | null;
  incident: Json<Incident>;
  /** The latest question that it put to a person. */
  decision_id: string | null;
  runs: Json<CommandRun[]>;
  failure: string | null;
  post_checks: Json<PostChecks>;
  checklist: Json<Partial<Record<ChecklistItem, { at: number; by: string }>>>;
  root_cause: string | null;
  fix_plan: string | null;
  redeploy: Json<Redeploy> | null;
  /** The process that runs the command, and how it is known to be alive. */
  executor: string | null;
  host: string | null;
  pid: number | null;
  expires_at: number | null;
  /** When the trouble began and when it met a trigger, both by the reporter's clock. */
  onset_at: number;
  triggered_at: number;
  detected_at: number;
  decided_at: number | null;
  ended_at: number | null;
}

export interface RollbackNoticeRow {
  /** New for each message, as a rollback's latest replaces its earlier ones. */
  id: string;
  rollback_id: string;
  message: string;
  /** The claims that were held at the time and whose workers have not called since. */
  unread_by: Json<string[]>;
  expires_at: number;
}

export interface RollbackTables {
  deployed_versions: VersionRow;
  health_samples: HealthSampleTable;
  rollbacks: RollbackRow;
  rollback_notices: RollbackNoticeRow;
}

export const rollbacksMigration: Migration = {
  name: 'rollbacks',
  statements: ({ key, serial }) => [
    `create table deployed_versions (
      version ${key} primary key,
      seq bigint not null,
      first_seen_at bigint not null,
      last_healthy_at bigint
    )`,
    `create table health_samples (
      id ${serial},
      version ${key} not null,
      at bigint not null,
      error_rate_percent double precision,
      response_time_p95_ms double precision,
      healthy integer not null
    )`,
    'create index health_samples_by_version on health_samples (version, at)',
    `create table rollbacks (
      id ${key} primary key,
      seq bigint not null unique,
      status ${key} not null,
      triggers text not null,
      reason text not null,
      severity text not null,
      auto_triggered integer not null,
      from_version ${key} not null,
      to_version ${key},
      incident text not null,
      decision_id ${key},
      runs text not null,
      failure text,
      post_checks text not null,
      checklist text not null,
      root_cause text,
      fix_plan text,
      redeploy text,
      executor text,
      host text,
      pid integer,
      expires_at bigint,
      onset_at bigint not null,
      triggered_at bigint not null,
      detected_at bigint not null,
      decided_at bigint,
      ended_at bigint
    )`,
    'create index rollbacks_by_status on rollbacks (status)',
    `create table rollback_notices (
      id ${key} primary key,
      rollback_id ${key} not null,
      message text not null,
      unread_by text not null,
      expires_at bigint not null
    )`,
  ],
};

/** `1.4.0 → 1.3.2`. */
/** Such as `v1.2.3 → v1.2.2`. */
export function routeOf({ from_version, to_version }: RollbackRow): string {
  return `${from_version} → ${to_version ?? 'no known version'}`;
}
