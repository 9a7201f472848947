import type { Flag } from '../json.ts';
import type { Migration } from './migration.ts';

export const PULL_REQUEST_STATES = ['open', 'merged', 'closed'] as const;
export const CHECK_STATES = ['pending', 'passing', 'failing'] as const;

export interface PullRequestRow {
  /** Such as `acme/shop#12`. */
  id: string;
  repo: string;
  number: number;
  url: string;
  /** As Baton last wrote it. A title on GitHub that differs is a person's, and stays. */
  title: string;
  /** The integration branch that its work landed on. */
  branch: string;
  /** The branch on the remote. It is the integration branch, unless this is one task's own. */
  head: string;
  head_commit: string;
  task_id: string | null;
  state: (typeof PULL_REQUEST_STATES)[number];
  /** Null while GitHub has no check for its head. */
  checks: (typeof CHECK_STATES)[number] | null;
  merge_commit: string | null;
  /** The latest question about it in the inbox. */
  decision_id: string | null;
  created_at: number;
  ended_at: number | null;
}

/** A task whose work a pull request has. */
export interface PullRequestTaskRow {
  pull_request_id: string;
  task_id: string;
  /** The task's result at the time. A task that is done again has other work to ship. */
  work: string | null;
  /** The commit of the pull request that brings the work in. */
  commit_id: string;
}

/** A failed check or a comment that has been taken in. Its key is why that happens only once. */
export interface FeedbackRow {
  pull_request_id: string;
  /** Such as `run:412` or `comment:9001`. */
  key: string;
  kind: 'check' | 'review';
  /** The repair or the revision. Null for a failure that went to a person instead. */
  task_id: string | null;
  /** The first comment of the thread that a reply belongs in. */
  thread: string | null;
  is_answered: Flag;
}

/** An issue that became a task. */
export interface IssueRow {
  repo: string;
  number: number;
  task_id: string;
  /** The text that someone with write access wrote, or vouched for with the label. */
  title: string;
  body: string;
  /** The label that brought it in. A sync with another label leaves it alone. */
  label: string;
  /** The event by which they last put the label on. */
  label_event: string | null;
  /** It is open and labelled. */
  is_wanted: Flag;
  /** Its text on GitHub has changed since, and nobody with write access has vouched for that. */
  has_held_edit: Flag;
  comment_id: string | null;
  /** What that comment says. */
  status_text: string | null;
}

/** One process at a time talks to GitHub about a repository. */
export interface GithubTurnRow {
  repo: string;
  lease_id: string | null;
  host: string | null;
  pid: number | null;
  expires_at: number;
  polled_at: number;
  /** When the rate limit that GitHub last reported ends. */
  resumes_at: number;
}

export interface GithubTables {
  pull_requests: PullRequestRow;
  pull_request_tasks: PullRequestTaskRow;
  pull_request_feedback: FeedbackRow;
  github_issues: IssueRow;
  github_turns: GithubTurnRow;
}

export const githubMigration: Migration = {
  name: 'github',
  statements: ({ key }) => [
    'alter table tasks add column shipped_commit text',
    `create table pull_requests (
      id ${key} primary key,
      repo ${key} not null,
      number integer not null,
      url text not null,
      title text not null,
      branch ${key} not null,
      head ${key} not null,
      head_commit text not null,
      task_id ${key},
      state text not null,
      checks text,
      merge_commit text,
      decision_id ${key},
      created_at bigint not null,
      ended_at bigint
    )`,
    `create table pull_request_tasks (
      pull_request_id ${key} not null,
      task_id ${key} not null,
      work text,
      commit_id text not null,
      primary key (pull_request_id, task_id)
    )`,
    'create index pull_request_tasks_by_task on pull_request_tasks (task_id)',
    `create table pull_request_feedback (
      pull_request_id ${key} not null,
      key ${key} not null,
      kind text not null,
      task_id ${key},
      thread text,
      is_answered integer not null,
      primary key (pull_request_id, key)
    )`,
    `create table github_issues (
      repo ${key} not null,
      number integer not null,
      task_id ${key} not null,
      label text not null,
      label_event text,
      is_wanted integer not null,
      has_held_edit integer not null,
      comment_id text,
      status_text text,
      title text not null,
      body text not null,
      primary key (repo, number)
    )`,
    `create table github_turns (
      repo ${key} primary key,
      lease_id ${key},
      host text,
      pid bigint,
      expires_at bigint not null,
      polled_at bigint not null,
      resumes_at bigint not null
    )`,
  ],
};
