import type { Flag, Json } from '../json.ts';
import type { Migration } from './migration.ts';
import type { ProcessColumns } from './runner.ts';

/**
 * - `finished`: nothing is left.
 * - `stalled`: what is left needs a person.
 * - `interrupted`: somebody stopped it.
 * - `failed`: it could not start, or met an error that it could not get past.
 * - `died`: its process ended without a word.
 */
export const RUN_OUTCOMES = ['finished', 'stalled', 'interrupted', 'failed', 'died'] as const;
export type RunOutcome = (typeof RUN_OUTCOMES)[number];

export const LINE_TONES = ['plain', 'good', 'bad', 'notice'] as const;

/** One `baton run`. Its runner reads what people want of it here, and writes how it stands. */
export interface RunRow extends ProcessColumns {
  id: string;
  number: number;
  /** What it was asked to do, without anything that would let this row run a command. */
  request: Json<Record<string, unknown>>;
  /** It has a command of its own or skips permissions, which only its clone has a record of. */
  is_local: Flag;
  plan_id: string | null;
  branch: string;
  wanted: 'work' | 'pause' | 'stop';
  /** How many agents work at once, if that was set apart from the request. */
  workers: number | null;
  budget_usd: number | null;
  started_by: string;
  started_at: number;
  /** The git folder of the runner's clone. */
  clone: string;
  is_detached: Flag;
  /** Names the runner's hold on the run. A resumed run has a new one, which shuts the old runner out. */
  lease_id: string;
  /** The runner's last heartbeat. */
  seen_at: number;
  progress: Json<unknown>;
  /** Null until the run ends, and so also while nobody has settled a run that died. */
  outcome: RunOutcome | null;
  error: Json<{ code: string; message: string }> | null;
  summary: Json<unknown> | null;
}

/** A line that a run printed. */
export interface RunLineRow {
  run_id: string;
  /** From 1 in each run. */
  number: number;
  at: number;
  tone: (typeof LINE_TONES)[number];
  task_id: string | null;
  message: string;
}

export interface RunTables {
  runs: RunRow;
  run_lines: RunLineRow;
}

export const runsMigration: Migration = {
  name: 'runs',
  statements: ({ key }) => [
    `create table runs (
      id ${key} primary key,
      number integer not null unique,
      is_local integer not null,
      plan_id ${key},
      branch text not null,
      wanted text not null,
      workers integer,
      budget_usd double precision,
      started_by text not null,
      started_at bigint not null,
      host text not null,
      pid bigint not null,
      clone text not null,
      is_detached integer not null,
      lease_id ${key} not null,
      seen_at bigint not null,
      outcome text,
      error text,
      progress text not null,
      request text not null,
      summary text
    )`,
    'create index runs_open on runs (number) where outcome is null',
    `create table run_lines (
      run_id ${key} not null,
      number integer not null,
      at bigint not null,
      tone text not null,
      task_id ${key},
      message text not null,
      primary key (run_id, number)
    )`,
  ],
};
