import * as z from 'zod';
import { assertPerson, requireTask } from '../../core/tasks/api.ts';
import { name, taskId } from '../../engine/fields.ts';
import { defineOperation } from '../../engine/operation.ts';
import { byOffset, pageArguments, pageFields, readPage } from '../../engine/paging.ts';
import { PULL_REQUEST_STATES } from '../../store/schema/github.ts';
import { issueReport, pullRequestReport, pullRequestView, viewPullRequest } from './views.ts';

const pullRequestRequest = z.object({
  plan_id: name.optional().describe("This plan's branch, by the plan's id or title."),
  branch: name
    .optional()
    .describe('The integration branch. Default: the one that has work to ship.'),
  draft: z.boolean().default(false).describe('Open it as a draft.'),
  dry_run: z.boolean().default(false).describe('Only show the description. Nothing is sent.'),
});
export type PullRequestRequest = z.output<typeof pullRequestRequest>;

export const openPullRequest = defineOperation({
  name: 'open_pull_request',
  description:
    'Push the integration branch, open or update its pull request on GitHub, and take in its ' +
    'checks, its reviews and its merge.',
  role: 'admin',
  input: pullRequestRequest,
  output: pullRequestReport,
  async handler(ctx, input) {
    if (!input.dry_run) await assertPerson(ctx, 'has Baton push or post to GitHub');
    return (await import('./pulls/sync.ts')).syncOnRequest(ctx, input);
  },
});

export const listPullRequests = defineOperation({
  name: 'list_pull_requests',
  description: "Baton's pull requests, newest first, as it last saw them.",
  role: 'viewer',
  input: z.object({
    state: z.enum(PULL_REQUEST_STATES).optional().describe('Only those in this state.'),
    task_id: taskId.optional().describe("Only those that have this task's work."),
    ...pageArguments,
  }),
  output: z.object({ ...pageFields, pull_requests: z.array(pullRequestView) }),
  async handler(ctx, { state, task_id, ...page }) {
    const { db } = ctx.store;
    let query = db.selectFrom('pull_requests').selectAll();
    if (state) query = query.where('state', '=', state);
    if (task_id) {
      const { id } = await requireTask(ctx.store, task_id);
      const having = db.selectFrom('pull_request_tasks').select('pull_request_id');
      query = query.where('id', 'in', having.where('task_id', '=', id));
    }
    const newestFirst = byOffset(query.orderBy('number', 'desc').orderBy('id'));
    const { items, ...rest } = await readPage(ctx, page, newestFirst, (pull) =>
      viewPullRequest(ctx.store, pull),
    );
    return { ...rest, pull_requests: items };
  },
});

export const syncIssues = defineOperation({
  name: 'sync_issues',
  description:
    'Bring labelled GitHub issues in as tasks, follow their edits, and report back on each.',
  role: 'admin',
  input: z.object({
    label: name
      .regex(/^[^,]+$/, 'must be one label, with no comma.')
      .optional()
      .describe('The label. Default: github.issue_label in baton.yaml, else baton.'),
  }),
  output: issueReport,
  async handler(ctx, { label }) {
    await assertPerson(ctx, 'has Baton push or post to GitHub');
    return (await import('./issues/sync.ts')).syncOnRequest(ctx, label);
  },
});
