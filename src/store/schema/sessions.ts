import type { Generated } from 'kysely';
import type { Flag, Json } from '../json.ts';
import type { Migration } from './migration.ts';
import type { Baseline, Holder } from './queue.ts';
import type {
  Counter,
  DifficultyProfile,
  SessionFinding,
  SessionHandoff,
  StatsValidationResult,
} from './session-shapes.ts';

export const SESSION_STATES = ['open', 'completed', 'abandoned'] as const;
export type SessionState = (typeof SESSION_STATES)[number];

/** What opened the session: its agent, a client's hook, a worker's claim, or a runner's. */
export const SESSION_ORIGINS = ['agent', 'hook', 'claim', 'runner'] as const;
export type SessionOrigin = (typeof SESSION_ORIGINS)[number];

/** Only a session that its agent `finished` is over for good. The others can be resumed. */
export const END_CAUSES = ['finished', 'disconnected', 'died', 'idle'] as const;
export type EndCause = (typeof END_CAUSES)[number];

/** The counters of `HandoffStats`, and those that only Baton's own reports use. */
export interface Counts extends Record<Counter, number> {
  /** The `init` and `handoff` calls, which an agent cannot be expected to count. */
  protocol_calls: number;
  steps_verified: number;
  refused_completions: number;
  /** Tasks on which this session got the first verdict, and those of them that passed. */
  first_tries: number;
  first_try_passes: number;
  discrepancies: number;
}

/** A step that had stopped, as a Revisionist found it. */
export interface Setback {
  kind: 'blocked' | 'failed';
  task_id: string;
  title: string;
  notes: string;
}

export interface SessionRow extends Counts {
  id: string;
  seq: number;
  agent_type: string;
  /** The type that it was opened with; taking up a failed task makes it a Revisionist. */
  opened_as: string;
  worker_id: string | null;
  /** The plan that it is working on now. */
  plan_id: string | null;
  origin: SessionOrigin;
  state: SessionState;
  end_cause: EndCause | null;
  client: string | null;
  /** The coding client's own id for the conversation, which joins its hooks to its MCP calls. */
  client_key: string | null;
  connection_id: string;
  holder: Holder;
  host: string;
  pid: number;
  worktree: string | null;
  briefed: Flag;
  lease: number;
  started_at: number;
  active_at: number;
  expires_at: number;
  ended_at: number | null;
  /** The tools and actions whose last call failed. */
  failed_calls: Json<string[]>;
  /** The file counters that something was in a position to increment. */
  watched: Json<Counter[]>;
  /** The files, folders and globs that the agent was told to read. */
  bundle: Json<string[]>;
  /** What it had counted for each plan (or `''`) that it has since moved on from. */
  earlier_plans: Json<Record<string, Counts>>;
}

/** The parts of a session that may be long, kept away from the row that every call updates. */
export interface SessionAccountRow {
  session_id: string;
  baseline: Json<Baseline> | null;
  context: Json<Record<string, unknown>>;
  setbacks: Json<Setback[]>;
  handoffs: Json<SessionHandoff[]>;
  summary: string | null;
  notes: string | null;
  artifacts: Json<string[]>;
  files_changed: Json<string[]>;
  stats_validation: Json<StatsValidationResult> | null;
  findings: Json<SessionFinding[]>;
}

/** Where something was learnt, which decides whose briefs it belongs in. */
interface Lesson {
  id: Generated<number>;
  session_id: string | null;
  plan_id: string | null;
  scope: Json<string[]>;
}

export interface SessionTables {
  sessions: SessionRow;
  session_accounts: SessionAccountRow;
  /** The files that open sessions have touched, by a hash, as a path can be too long for a key. */
  touched_files: { session_id: string; path_hash: string };
  found_files: Lesson & { path: string };
  blockers: Lesson & { task_id: string; code: string; notes: string };
  difficulty_profiles: { plan_id: string; created_at: number; profile: Json<DifficultyProfile> };
  plan_notes: { id: Generated<number>; plan_id: string; at: number; actor: string; note: string };
  /** What agents store by type. `plan_id` is empty for the workspace as a whole. */
  contexts: { plan_id: string; type: string; stored_at: number; data: Json<unknown> };
}

export const OPEN_SESSION = "state = 'open'";
export const SCOPED = "scope <> '[]'";

export const sessionsMigration: Migration = {
  name: 'sessions',
  statements: ({ key, serial }) => [
    `create table sessions (
      id ${key} primary key,
      seq bigint not null unique,
      agent_type text not null,
      opened_as text not null,
      worker_id ${key},
      plan_id ${key},
      origin text not null,
      state text not null,
      end_cause text,
      client text,
      client_key ${key},
      connection_id ${key} not null,
      holder text not null,
      host text not null,
      pid integer not null,
      worktree ${key},
      briefed integer not null,
      lease bigint not null,
      started_at bigint not null,
      active_at bigint not null,
      expires_at bigint not null,
      ended_at bigint,
      steps_completed integer not null,
      steps_attempted integer not null,
      files_read integer not null,
      files_modified integer not null,
      tool_call_count integer not null,
      tool_retries integer not null,
      blockers_hit integer not null,
      scope_escalations integer not null,
      unsolicited_context_reads integer not null,
      protocol_calls integer not null,
      steps_verified integer not null,
      refused_completions integer not null,
      first_tries integer not null,
      first_try_passes integer not null,
      discrepancies integer not null,
      failed_calls text not null,
      watched text not null,
      bundle text not null,
      earlier_plans text not null
    )`,
    // No counted call changes an indexed column, so counting rewrites one row and no index.
    `create index sessions_open on sessions (seq) where ${OPEN_SESSION}`,
    'create index sessions_by_plan on sessions (plan_id, seq) where plan_id is not null',
    'create index sessions_by_client on sessions (client_key) where client_key is not null',
    `create table session_accounts (
      session_id ${key} primary key,
      summary text,
      notes text,
      artifacts text not null,
      setbacks text not null,
      findings text not null,
      stats_validation text,
      incident_report text,
      files_changed text not null,
      handoffs text not null,
      context text not null,
      baseline text
    )`,
    `create table touched_files (
      session_id ${key} not null,
      path_hash ${key} not null,
      primary key (session_id, path_hash)
    )`,
    `create table found_files (
      id ${serial},
      session_id ${key},
      plan_id ${key},
      scope text not null,
      path text not null
    )`,
    'create index found_files_by_plan on found_files (plan_id, id)',
    `create index found_files_scoped on found_files (id) where ${SCOPED}`,
    `create table blockers (
      id ${serial},
      session_id ${key},
      plan_id ${key},
      scope text not null,
      task_id ${key} not null,
      code text not null,
      notes text not null
    )`,
    'create index blockers_by_plan on blockers (plan_id, id)',
    `create index blockers_scoped on blockers (id) where ${SCOPED}`,
    `create table difficulty_profiles (
      plan_id ${key} primary key,
      created_at bigint not null,
      profile text not null
    )`,
    `create table plan_notes (
      id ${serial},
      plan_id ${key} not null,
      at bigint not null,
      actor text not null,
      note text not null
    )`,
    'create index plan_notes_by_plan on plan_notes (plan_id, id)',
    `create table contexts (
      plan_id ${key} not null,
      type ${key} not null,
      stored_at bigint not null,
      data text not null,
      primary key (plan_id, type)
    )`,
  ],
};
