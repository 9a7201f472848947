import type { Migration } from './migration.ts';

/**
 * Why a branch no longer has work that had landed on it. A person `reverted` the work, or `dropped`
 * it by moving the branch; or Baton `rebuilt` the branch on a default branch that was rewritten.
 */
export type Removal = 'reverted' | 'dropped' | 'rebuilt';

/** Where a task's work landed. The row outlives the work's removal, so that it can be told why. */
export interface LandingRow {
  task_id: string;
  branch: string;
  /** The commit that first put the work on the branch. */
  commit_id: string;
  /** The commit from which the branch has the work now. A rebase or a squash changes it. */
  anchor: string;
  /** What landed is the difference between these two commits. Null if that is not known. */
  change_from: string | null;
  change_to: string | null;
  removal: Removal | null;
}

export interface IntegrationBranchRow {
  name: string;
  remote: string | null;
  /** Where Baton last started it from. What lies before is the user's own. */
  start: string;
  /** The latest commit that it then shared with the default branch. */
  fork: string | null;
}

export interface LandingTables {
  landings: LandingRow;
  integration_branches: IntegrationBranchRow;
  /** The commits that Baton has checked and put on a branch. */
  checked_commits: { commit_id: string };
  /** The plans that land somewhere else than the settings say. */
  plan_branches: { plan_id: string; branch: string };
}

export const landingsMigration: Migration = {
  name: 'landings',
  statements: ({ key }) => [
    `create table landings (
      task_id ${key} primary key,
      branch ${key} not null,
      commit_id text not null,
      anchor text not null,
      change_from text,
      change_to text,
      removal text
    )`,
    'create index landings_removed on landings (branch) where removal is not null',
    `create table integration_branches (
      name ${key} primary key,
      remote text,
      start text not null,
      fork text
    )`,
    `create table checked_commits (commit_id ${key} primary key)`,
    `create table plan_branches (plan_id ${key} primary key, branch text not null)`,
  ],
};
