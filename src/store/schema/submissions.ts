import type { Flag, Json } from '../json.ts';
import type { Migration } from './migration.ts';

export const OLD_TEST_OUTCOMES = ['untouched', 'pass', 'fail', 'unknown'] as const;
export const NEW_TEST_OUTCOMES = ['fail_first', 'pass_before', 'none', 'unknown'] as const;

/** One reason to doubt that passing checks show the task to be done. */
export interface ProofFlag {
  code: string;
  message: string;
  path: string | null;
  line: number | null;
  /** Present if the line is counted in the file as it was, as that of a removed test is. */
  side?: 'old' | undefined;
}

/** What Baton found out about a submission, beyond the exit codes of its checks. */
export interface Proof {
  old_tests: (typeof OLD_TEST_OUTCOMES)[number];
  new_tests: (typeof NEW_TEST_OUTCOMES)[number];
  /** Every finding, those of the two probes included. A submission with none is not flagged. */
  flags: ProofFlag[];
}

/** One commit, offered as a task's result. Checks, proof, review and landing all judge this. */
export interface SubmissionRow {
  id: string;
  task_id: string;
  claim_id: string;
  /** Null if the worker changed nothing. */
  commit_id: string | null;
  /** The task's own change is the difference from this commit. Null in an empty repository. */
  base: string | null;
  files: Json<string[]>;
  /** The version of the task that the work was done for. */
  task_version: number;
  /** The worker's answer to what proof found. */
  explanation: string | null;
  proof: Json<Proof> | null;
  created_at: number;
}

/** A test that whoever wrote the task supplied with it. */
export interface AcceptanceTestRow {
  task_id: string;
  path: string;
  content: string;
  hidden: Flag;
}

export interface SubmissionTables {
  submissions: SubmissionRow;
  acceptance_tests: AcceptanceTestRow;
}

export const submissionsMigration: Migration = {
  name: 'submissions',
  statements: ({ key }) => [
    'alter table tasks add column kind text',
    'alter table tasks add column version integer not null default 1',
    `alter table tasks add column submission_id ${key}`,
    `create table submissions (
      id ${key} primary key,
      task_id ${key} not null,
      claim_id ${key} not null,
      commit_id text,
      base text,
      task_version integer not null,
      created_at bigint not null,
      explanation text,
      proof text,
      files text not null
    )`,
    'create index submissions_by_task on submissions (task_id, created_at)',
    `create table acceptance_tests (
      task_id ${key} not null,
      path ${key} not null,
      hidden integer not null,
      content text not null,
      primary key (task_id, path)
    )`,
  ],
};
