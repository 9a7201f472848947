import type { Migration } from './migration.ts';

/** A job is `running` until its runner has committed what is left, and `delivered` until it lands. */
type JobState = 'running' | 'delivered' | 'closed';

/** A process, named so that others on its machine can tell at once when it has died. */
export interface ProcessColumns {
  host: string;
  pid: number;
}

/** What a runner adds to one of its claims. */
export interface JobRow extends ProcessColumns {
  claim_id: string;
  task_id: string;
  state: JobState;
  /** The client's name, or the worker's for a plain command. Rate limits apply to it. */
  vendor: string;
  /** The git folder of the runner's clone. */
  clone: string;
  worktree: string;
  branch: string;
  /** The integration branch. */
  target: string;
  /** The work together with its session log, once the job has ended. */
  sealed_commit: string | null;
  started_at: number;
}

/** Who may move an integration branch just now. */
interface LandingTurnRow extends ProcessColumns {
  branch: string;
  token: string;
  expires_at: number;
}

export interface RunnerTables {
  jobs: JobRow;
  landing_turns: LandingTurnRow;
}

export const OPEN_JOB = "jobs.state <> 'closed'";

export const runnerMigration: Migration = {
  name: 'runner',
  statements: ({ key }) => [
    `create table jobs (
      claim_id ${key} primary key,
      task_id ${key} not null,
      state text not null,
      vendor text not null,
      host text not null,
      pid integer not null,
      clone text not null,
      worktree ${key} not null,
      branch text not null,
      target text not null,
      sealed_commit text,
      started_at bigint not null
    )`,
    'create index jobs_by_task on jobs (task_id, started_at)',
    "create index jobs_open on jobs (worktree) where state <> 'closed'",
    `create table landing_turns (
      branch ${key} primary key,
      token text not null,
      host text not null,
      pid integer not null,
      expires_at bigint not null
    )`,
  ],
};
