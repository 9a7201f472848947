import type { Flag, Json } from '../json.ts';
import type { Migration } from './migration.ts';

export const REVIEWER_KINDS = ['agent', 'person'] as const;
export type ReviewerKind = (typeof REVIEWER_KINDS)[number];

export const VERDICTS = ['approve', 'revise'] as const;

/** A submission that was held for review. The row stays after its review has ended. */
export interface ReviewRow {
  submission_id: string;
  task_id: string;
  /** The claim that made the submission. */
  claim_id: string;
  /** Whose verdict is wanted next. Null once the review has ended. */
  waits_for: ReviewerKind | null;
  /** An agent's approval is not enough. */
  needs_person: Flag;
  /** Why it waits, in a sentence or two. */
  reason: string;
  /** The question in the inbox, once a person has been asked. */
  decision_id: string | null;
  /** Launches of a reviewer that ended without a verdict. */
  failures: number;
  /** The agent that took the review last, and where it works. */
  reviewer: string | null;
  host: string | null;
  /** The runner that launched that agent. Null for one that was started by hand. */
  pid: number | null;
  worktree: string | null;
  /** The connection of an agent that was started by hand. */
  connection_id: string | null;
  /** Until then, no other agent is given the review. */
  taken_until: number;
  /** When a person is told that no agent has reviewed it. Null once they have been asked. */
  overdue_at: number | null;
  requested_at: number;
}

/** A remark on one line of a submission, or on a whole file. */
export interface LineComment {
  path: string;
  line: number | null;
  /** `old` is the file before the change, for a line that was removed. */
  side: 'new' | 'old';
  body: string;
  /** The line with its neighbours, numbered, as the reviewer saw them. */
  excerpt: string | null;
}

export interface VerdictRow {
  /** The order in which the verdicts on one task were given. */
  position: number;
  task_id: string;
  /** Null for work that was imported as complete. */
  claim_id: string | null;
  /** Null for that too, and for work that an earlier release completed. */
  submission_id: string | null;
  verdict: (typeof VERDICTS)[number];
  reviewer: string;
  reviewer_kind: ReviewerKind;
  summary: string;
  comments: Json<LineComment[]>;
  /** Where the work had landed, if it was sent back after that. */
  landed_commit: string | null;
  at: number;
}

/** What one launch of a reviewer or a planner used. Such a launch holds no claim. */
export interface ErrandRow {
  id: string;
  role: string;
  worker_id: string;
  task_id: string | null;
  /** For a launch that is about no one task. */
  plan_id: string | null;
  client: string | null;
  model: string | null;
  input_tokens: number | null;
  cached_input_tokens: number | null;
  output_tokens: number | null;
  cost_usd: number | null;
  at: number;
}

export interface ReviewTables {
  reviews: ReviewRow;
  verdicts: VerdictRow;
  errands: ErrandRow;
}

export const OPEN_REVIEW = 'reviews.waits_for is not null';

export const reviewsMigration: Migration = {
  name: 'reviews',
  statements: ({ key }) => [
    `create table reviews (
      submission_id ${key} primary key,
      task_id ${key} not null,
      claim_id ${key} not null,
      waits_for text,
      needs_person integer not null,
      reason text not null,
      decision_id ${key},
      failures integer not null,
      reviewer text,
      host text,
      pid integer,
      worktree text,
      connection_id text,
      taken_until bigint not null,
      overdue_at bigint,
      requested_at bigint not null
    )`,
    'create index reviews_by_task on reviews (task_id, requested_at)',
    'create index reviews_open on reviews (requested_at) where waits_for is not null',
    'create index reviews_overdue on reviews (overdue_at) where overdue_at is not null',
    `create table verdicts (
      task_id ${key} not null,
      position integer not null,
      claim_id ${key},
      submission_id ${key},
      verdict text not null,
      reviewer text not null,
      reviewer_kind text not null,
      landed_commit text,
      at bigint not null,
      summary text not null,
      comments text not null,
      primary key (task_id, position)
    )`,
    `create table errands (
      id ${key} primary key,
      role text not null,
      worker_id text not null,
      task_id ${key},
      plan_id ${key},
      client text,
      model text,
      input_tokens double precision,
      cached_input_tokens double precision,
      output_tokens double precision,
      cost_usd double precision,
      at bigint not null
    )`,
  ],
};
