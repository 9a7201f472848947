import type { Generated } from 'kysely';
import type { Migration } from './migration.ts';

/** The runner read the figures from the client's own output; a report is the agent's word. */
export const USAGE_SOURCES = ['runner', 'reported'] as const;
export type UsageSource = (typeof USAGE_SOURCES)[number];

/** A figure that nobody gave is null, never zero. */
export interface UsageTable {
  id: Generated<number>;
  at: number;
  claim_id: string;
  source: UsageSource;
  client: string | null;
  model: string | null;
  /** Including those read from a cache. */
  input_tokens: number | null;
  cached_input_tokens: number | null;
  output_tokens: number | null;
  cost_usd: number | null;
}

interface ScheduleRow {
  name: string;
  last_due_at: number;
  due_at: number;
}

/** A check that has failed on request or at a gate, and has not passed there since. */
export interface BrokenCheckRow {
  name: string;
  /** Where it last failed. */
  worktree: string;
  /** How many fix tasks it has had. */
  fixes: number;
  /** The escalation that followed the last of them. */
  decision_id: string | null;
}

export interface UpkeepTables {
  broken_checks: BrokenCheckRow;
  usage_records: UsageTable;
  /** The recurring tasks that are in force. What they say stays in the settings. */
  schedules: ScheduleRow;
}

export const upkeepMigration: Migration = {
  name: 'upkeep',
  statements: ({ key, serial }) => [
    `create table usage_records (
      id ${serial},
      at bigint not null,
      claim_id ${key} not null,
      source text not null,
      client text,
      model text,
      input_tokens double precision,
      cached_input_tokens double precision,
      output_tokens double precision,
      cost_usd double precision
    )`,
    'create index usage_by_claim on usage_records (claim_id)',
    'create index usage_by_time on usage_records (at)',
    `create table broken_checks (
      name ${key} primary key,
      worktree text not null,
      fixes integer not null,
      decision_id ${key}
    )`,
    `create table schedules (
      name ${key} primary key,
      last_due_at bigint not null,
      due_at bigint not null
    )`,
  ],
};
