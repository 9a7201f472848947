import type { Flag, Json } from '../json.ts';
import type { Migration } from './migration.ts';

/**
 * - `planning`: a planner is at work on it, or the next run will start one.
 * - `waiting`: its draft is in the inbox.
 * - `stuck`: no planner produced a valid plan, and a person has been asked what to do.
 * - `approved`: its tasks are offered like any others.
 */
export const GOAL_STATES = ['planning', 'waiting', 'stuck', 'approved'] as const;

/** What a person asked for, and how far the plan for it has come. */
export interface GoalRow {
  plan_id: string;
  text: string;
  state: (typeof GOAL_STATES)[number];
  /** The draft is approved without waiting for a person. */
  is_preapproved: Flag;
  /** 1, and one more each time that a person sends it back. */
  round: number;
  /** What people said when they sent it back, oldest first. */
  comments: Json<string[]>;
  /** How many of this round's plans were broken. */
  broken_plans: number;
  /** What was wrong with the last of them, and its file, for the planner to mend. */
  problems: Json<string[]>;
  broken_file: string | null;
  decision_id: string | null;
  /** Names the hold of the runner that is planning it, which lasts until `expires_at`. */
  lease_id: string | null;
  host: string | null;
  pid: number | null;
  expires_at: number | null;
}

export interface GoalTables {
  goals: GoalRow;
}

export const goalsMigration: Migration = {
  name: 'goals',
  statements: ({ key }) => [
    'alter table plans add column is_draft integer not null default 0',
    'alter table plans add column planner_worktree text',
    'create index plans_by_planner on plans (planner_worktree) where planner_worktree is not null',
    `create table goals (
      plan_id ${key} primary key,
      state text not null,
      is_preapproved integer not null,
      round integer not null,
      broken_plans integer not null,
      decision_id ${key},
      lease_id ${key},
      host text,
      pid bigint,
      expires_at bigint,
      comments text not null,
      problems text not null,
      broken_file text,
      text text not null
    )`,
  ],
};
