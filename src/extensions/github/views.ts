import * as z from 'zod';
import { isoTime, isoTimeOrNull } from '../../kernel/clock.ts';
import {
  CHECK_STATES,
  PULL_REQUEST_STATES,
  type PullRequestRow,
} from '../../store/schema/github.ts';
import type { Reader } from '../../store/sql.ts';
import { followUpsOf, tasksIn } from './pulls/records.ts';

const LISTED_TASKS = 100;

export const pullRequestView = z.object({
  number: z.number(),
  url: z.string(),
  title: z.string(),
  branch: z.string().describe('The branch on the remote.'),
  state: z.enum(PULL_REQUEST_STATES),
  checks: z.enum(CHECK_STATES).nullable().describe("GitHub's checks, when Baton last looked."),
  tasks: z.array(z.string()).describe(`The first ${LISTED_TASKS} tasks whose work it has.`),
  tasks_total: z.number(),
  follow_ups: z.array(z.string()).describe('Repairs and revisions that it is still waiting for.'),
  merge_commit: z.string().nullable(),
  created_at: z.string(),
  ended_at: z.string().nullable(),
});
export type PullRequestView = z.output<typeof pullRequestView>;

export async function viewPullRequest(reader: Reader, pull: PullRequestRow) {
  const { number, url, title, state, checks, merge_commit } = pull;
  const tasks = (await tasksIn(reader, pull)).map(({ task_id }) => task_id);
  const followUps = state === 'open' ? await followUpsOf(reader, pull) : [];
  return {
    number,
    url,
    title,
    branch: pull.head,
    state,
    checks,
    tasks: tasks.slice(0, LISTED_TASKS),
    tasks_total: tasks.length,
    follow_ups: followUps.flatMap(({ task, isAwaited }) => (isAwaited ? task.id : [])),
    merge_commit,
    created_at: isoTime(pull.created_at),
    ended_at: isoTimeOrNull(pull.ended_at),
  } satisfies PullRequestView;
}

const NEWS_KINDS = [
  'opened',
  'updated',
  'repair',
  'revision',
  'decision',
  'replied',
  'merged',
  'closed',
  'reopened',
] as const;

export const newsItem = z.object({
  number: z.number().describe('The pull request.'),
  kind: z.enum(NEWS_KINDS),
  message: z.string(),
  task_id: z.string().optional().describe('The repair or the revision.'),
  decision_id: z.string().optional(),
});
export type NewsItem = z.output<typeof newsItem>;

export const pullRequestReport = z.object({
  pull_requests: z.array(pullRequestView).describe('Those that are open, or that had news.'),
  news: z.array(newsItem).describe('What this call did and found. A repeat has none.'),
  held: z.array(z.string()).describe('Why some work was not proposed.'),
  previews: z
    .array(z.object({ branch: z.string(), title: z.string(), description: z.string() }))
    .describe('What a dry run would propose.'),
});
export type PullRequestReport = z.output<typeof pullRequestReport>;

export const issueReport = z.object({
  repo: z.string(),
  label: z.string(),
  created: z.number(),
  updated: z.number(),
  issues: z.array(
    z.object({
      number: z.number(),
      task_id: z.string(),
      title: z.string(),
      status: z.string(),
      is_new: z.boolean(),
    }),
  ),
  notes: z.array(z.string()).describe('What was left out or held back, and why.'),
});
export type IssueReport = z.output<typeof issueReport>;
