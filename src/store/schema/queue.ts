import type { Flag, Json } from '../json.ts';
import type { Migration } from './migration.ts';

export const TASK_STATUSES = [
  'queued',
  'in_progress',
  'verifying',
  'blocked',
  'escalated',
  'complete',
  'failed',
  'cancelled',
  'in_review',
] as const;
export type TaskStatus = (typeof TASK_STATUSES)[number];

export const TASK_KINDS = ['feature', 'fix', 'refactor', 'docs', 'test', 'chore'] as const;
export type TaskKind = (typeof TASK_KINDS)[number];

export const EVIDENCE_KINDS = ['verified', 'reported', 'none'] as const;
export type Evidence = (typeof EVIDENCE_KINDS)[number];

export interface TaskProblem {
  code: string;
  message: string;
  [detail: string]: unknown;
}

export interface Waiver {
  check: string;
  reason: string;
  by: string;
}

export interface TaskRow {
  id: string;
  /** Order of creation, which is what "age" means in the queue. */
  seq: number;
  title: string;
  description: string;
  type: string;
  /** What sort of change it asks for, which decides what proof is expected. */
  kind: TaskKind | null;
  /** Rises with each edit. */
  version: number;
  /** The version that last changed what is asked. Work for an earlier one must be judged again. */
  asked_version: number;
  status: TaskStatus;
  /** 0 is critical and 3 is low, so that the queue's index runs one way. */
  priority: number;
  category: string | null;
  capabilities: Json<string[]>;
  /** Category and capabilities as one key: tasks on a route suit the same workers. */
  route: string;
  scope: Json<string[]>;
  /** The names of the checks that the task chose; null means all. */
  checks: Json<string[]> | null;
  waivers: Json<Waiver[]>;
  spec_refs: Json<string[]>;
  story_refs: Json<string[]>;
  labels: Json<string[]>;
  context: Json<Record<string, unknown>>;
  gate: string | null;
  plan_id: string | null;
  phase: string | null;
  parent_id: string | null;
  external_id: string | null;
  /** How many prerequisites, gates and archived plans still hold the task back. */
  waits: number;
  /** The claim whose scope was found to overlap; it keeps the task out of the queue's index. */
  parked_by: string | null;
  /** The latest claim, whether or not it is still held. */
  claim_id: string | null;
  /** The latest submission. Work that was completed before there were any has none. */
  submission_id: string | null;
  /** Refusals in the current run. */
  attempts: number;
  /** Failed runs. */
  retry_count: number;
  failed_by: Json<string[]>;
  /** Why the task is blocked, or how its last attempt failed. */
  problem: Json<TaskProblem> | null;
  evidence: Evidence | null;
  notes: string | null;
  /** A commit that holds the finished work, if there was any. */
  result_commit: string | null;
  landed_commit: string | null;
  /** The commit with which a pull request merged that work. */
  shipped_commit: string | null;
  created_at: number;
  updated_at: number;
  completed_at: number | null;
}

/**
 * `after` is a task's own dependency, `inherited` one of an ancestor's, `subtask` makes a parent
 * wait for its child, and `fix` makes a task wait for the repair of a check that it did not break.
 */
export type LinkKind = 'after' | 'inherited' | 'subtask' | 'fix';

export interface LinkRow {
  task_id: string;
  needs_id: string;
  kind: LinkKind;
}

export interface PlanRow {
  id: string;
  title: string;
  description: string;
  phase: string | null;
  created_at: number;
  archived_at: number | null;
  /** None of a draft's tasks is offered until it is approved. */
  is_draft: Flag;
  /** Where a planner is writing it. */
  planner_worktree: string | null;
}

export interface WorkerRow {
  id: string;
  category: string | null;
  capabilities: Json<string[]>;
  registered_at: number;
  seen_at: number;
}

export const CLAIM_STATES = [
  'held',
  'completed',
  'failed',
  'lapsed',
  'handed_back',
  'blocked',
  'cancelled',
] as const;
export type ClaimState = (typeof CLAIM_STATES)[number];

/** A `server` or `runner` renews its claims while it lives; a `shell` has to keep calling. */
export type Holder = 'shell' | 'server' | 'runner';

/** A check as it was configured when the task was claimed. */
export interface CheckCommand {
  name: string;
  run: string;
  timeout_seconds: number;
  wrapper?: string | undefined;
  exclusive?: boolean | undefined;
  retries?: number | undefined;
}

/** The worktree at the moment of the claim. */
export interface Baseline {
  commit: string | null;
  branch: string | null;
  /** A fingerprint for each uncommitted path. */
  dirty: Record<string, string>;
  /** The key under which check results for this content are recorded. */
  content?: string | undefined;
  /** The claim was made only to check work that had been done already. */
  isAfterWork?: true;
}

/** What a claim changed, as it was found when the claim ended. */
export interface SavedWork {
  commit: string | null;
  /** The commit that the change is measured from. Work that an earlier release saved has none. */
  base?: string | null;
  ref: string | null;
  branch: string | null;
  files: string[];
  /** Changed, but kept out of the commit: what cannot be committed, and what the user had edited. */
  left_out: string[];
  /** Those that the user had edited. The commit lacks the worker's part of them, so it is not whole. */
  entangled?: string[];
  /** The task's work was taken out after this was saved, so no later try builds on it. */
  reverted?: true;
  /** Stashes, and refs to commits that the worker made and then switched away from. */
  set_aside?: string[];
  /** Some of the untracked files that were passed over because a check had made them. */
  by_products?: string[];
  /** Fingerprints of the uncommitted paths that are agents' work rather than the user's. */
  fingerprints: Record<string, string>;
}

export interface ClaimRow {
  id: string;
  task_id: string;
  worker_id: string;
  session_id: string;
  holder: Holder;
  state: ClaimState;
  host: string;
  worktree: string | null;
  /** The token of a claim that was made over HTTP. */
  token_id: string | null;
  baseline: Json<Baseline> | null;
  checks: Json<CheckCommand[]>;
  shared_checkout: Flag;
  /** The latest version of the task that its worker has been told. */
  task_version: number;
  /** Refusals during this claim. */
  attempts: number;
  work: Json<SavedWork> | null;
  /** What the worker reported, or why the claim ended. */
  report: Json<Record<string, unknown>> | null;
  /** What a lapse cost the task, so that restoring the claim can refund it. */
  refund: Json<Pick<TaskRow, 'priority' | 'attempts' | 'retry_count' | 'failed_by'>> | null;
  lease: number;
  started_at: number;
  /** The holder's last sign of life, as opposed to its server's. */
  active_at: number;
  expires_at: number;
  ended_at: number | null;
}

export interface CheckResult {
  name: string;
  command: string;
  passed: boolean;
  exit_code: number | null;
  timed_out: boolean;
  duration_ms: number;
  /** How often it ran, if more than once. The rest is about the last time. */
  tries?: number | undefined;
  /** The end of its output. If it failed, the lines of passing tests are left out. */
  output: string;
  /** The file in Baton's folder that holds all of the output, if there is more than that. */
  log?: string | undefined;
  /** What its output says went wrong, if it failed and that could be read. */
  failures?: { total: number; first: { name: string; detail: string }[] } | undefined;
  /** The tests that it ran, packed. `testsOf` and `countsOf` read them. */
  tests?: string | undefined;
}

type CheckRunState = 'waiting' | 'running' | 'passed' | 'failed' | 'interrupted';

export interface CheckRunRow {
  id: string;
  purpose: string;
  task_id: string | null;
  claim_id: string | null;
  state: CheckRunState;
  host: string;
  pid: number;
  worktree: string;
  /** Null until the run has had its turn. */
  tree: string | null;
  /** The tree without Baton's own files. */
  content: string | null;
  /** Content and commands together; null if the pass must not be reused. */
  reuse_key: string | null;
  reused_from: string | null;
  results: Json<CheckResult[]>;
  /** Why the completion that asked for this run was refused. */
  refusal: Json<TaskProblem> | null;
  /** Whether the caller has been told the result, which may come after its call has answered. */
  collected: Flag;
  started_at: number;
  expires_at: number;
  ended_at: number | null;
}

export interface QueueTables {
  tasks: TaskRow;
  links: LinkRow;
  plans: PlanRow;
  workers: WorkerRow;
  claims: ClaimRow;
  check_runs: CheckRunRow;
  met_gates: { gate: string };
}

/** SQLite uses a partial index only for a query that repeats its condition to the letter. */
export const OFFERED = "status = 'queued' and waits = 0 and parked_by is null";
export const HELD = "state = 'held'";
export const UNFINISHED_RUN = "state in ('waiting', 'running')";

export const queueMigration: Migration = {
  name: 'queue',
  statements: ({ key }) => [
    `create table plans (
      id ${key} primary key,
      title text not null,
      description text not null,
      phase text,
      created_at bigint not null,
      archived_at bigint
    )`,
    `create table tasks (
      id ${key} primary key,
      seq bigint not null unique,
      title text not null,
      type ${key} not null,
      status ${key} not null,
      priority integer not null,
      category text,
      capabilities text not null,
      route ${key} not null,
      scope text not null,
      checks text,
      waivers text not null,
      spec_refs text not null,
      story_refs text not null,
      labels text not null,
      gate ${key},
      plan_id ${key},
      phase text,
      parent_id ${key},
      external_id ${key},
      waits integer not null,
      parked_by ${key},
      claim_id ${key},
      attempts integer not null,
      retry_count integer not null,
      failed_by text not null,
      evidence text,
      result_commit text,
      landed_commit text,
      created_at bigint not null,
      updated_at bigint not null,
      completed_at bigint,
      problem text,
      notes text,
      context text not null,
      description text not null
    )`,
    `create index tasks_offered on tasks (route, priority, seq) where ${OFFERED}`,
    'create index tasks_by_status on tasks (status, evidence)',
    'create index tasks_by_plan on tasks (plan_id, seq) where plan_id is not null',
    'create index tasks_by_parent on tasks (parent_id) where parent_id is not null',
    'create index tasks_by_gate on tasks (gate) where gate is not null',
    'create index tasks_by_external_id on tasks (external_id) where external_id is not null',
    'create index tasks_parked on tasks (parked_by) where parked_by is not null',
    `create table links (
      task_id ${key} not null,
      needs_id ${key} not null,
      kind text not null,
      primary key (task_id, needs_id)
    )`,
    'create index links_by_prerequisite on links (needs_id)',
    `create table met_gates (gate ${key} primary key)`,
    `create table workers (
      id ${key} primary key,
      category text,
      capabilities text not null,
      registered_at bigint not null,
      seen_at bigint not null
    )`,
    `create table claims (
      id ${key} primary key,
      task_id ${key} not null,
      worker_id ${key} not null,
      session_id ${key} not null,
      holder text not null,
      state text not null,
      host text not null,
      worktree ${key},
      shared_checkout integer not null,
      attempts integer not null,
      lease bigint not null,
      started_at bigint not null,
      active_at bigint not null,
      expires_at bigint not null,
      ended_at bigint,
      checks text not null,
      refund text,
      token_id text,
      baseline text,
      work text,
      report text
    )`,
    `create index claims_held on claims (expires_at) where ${HELD}`,
    `create unique index claims_one_holder on claims (task_id) where ${HELD}`,
    'create index claims_by_task on claims (task_id, started_at)',
    'create index claims_by_session on claims (session_id)',
    'create index claims_with_work on claims (worktree, ended_at) where work is not null',
    `create table check_runs (
      id ${key} primary key,
      purpose text not null,
      task_id ${key},
      claim_id ${key},
      state text not null,
      host text not null,
      pid integer not null,
      worktree text not null,
      tree text,
      content ${key},
      reuse_key ${key},
      reused_from text,
      started_at bigint not null,
      expires_at bigint not null,
      ended_at bigint,
      collected integer not null,
      refusal text,
      results text not null
    )`,
    `create index check_runs_unfinished on check_runs (expires_at) where ${UNFINISHED_RUN}`,
    'create index check_runs_by_task on check_runs (task_id, started_at)',
    'create index check_runs_by_purpose on check_runs (purpose, started_at)',
    'create index check_runs_by_content on check_runs (content)',
  ],
};
