import * as z from 'zod';
import { removeAbandonedCheckouts } from '../../core/checks/api.ts';
import { requireTask } from '../../core/tasks/api.ts';
import { name, taskId } from '../../engine/fields.ts';
import { defineOperation } from '../../engine/operation.ts';
import {
  branchNoticesView,
  followedView,
  landingView,
  leftoverView,
  mergeAdviceView,
} from './views.ts';

export const integrationFields = {
  into: name
    .optional()
    .describe(
      'The branch to land on. Default: where the plan last landed, else baton/integration.',
    ),
  from: name.optional().describe('Where that branch starts if it is new. Default: HEAD.'),
  remote: name.optional().describe('The git remote that holds the branch for several machines.'),
};

export const landWork = defineOperation({
  name: 'land_work',
  description:
    'Merge complete tasks into the integration branch, only if the checks pass on the ' +
    'result. Work that does not land gets a repair task.',
  role: 'admin',
  localOnly: true,
  input: z.object({
    task_ids: z
      .array(taskId)
      .default([])
      .describe('Default: all complete work that has not landed.'),
    plan_id: name.optional().describe('Only this plan, by id or title.'),
    ...integrationFields,
    force: z
      .boolean()
      .default(false)
      .describe('Also work from a shared checkout, or that seems to add credentials.'),
    dry_run: z.boolean().default(false).describe('Only list what would be tried.'),
  }),
  output: z.object({
    branch: z.string(),
    landings: z.array(landingView),
    followed: z.array(followedView),
    merge: mergeAdviceView,
    ...branchNoticesView.shape,
  }),
  handler: async (ctx, input) => (await import('./land-all.ts')).landAll(ctx, input),
});

export const cleanUp = defineOperation({
  name: 'clean_worktrees',
  description:
    'Remove the worktrees and branches that runs have left, unless they hold unmerged work.',
  role: 'admin',
  localOnly: true,
  input: z.object({
    task_ids: z.array(taskId).default([]).describe('Default: all tasks.'),
    force: z
      .boolean()
      .default(false)
      .describe('Also those with unmerged or uncommitted work, which is saved first.'),
    dry_run: z.boolean().default(false).describe('Only say what would be removed.'),
  }),
  output: z.object({ dry_run: z.boolean(), worktrees: z.array(leftoverView) }),
  async handler(ctx, { task_ids, force, dry_run }) {
    const { cleanWorktrees } = await import('./cleaning.ts');
    const named = await Promise.all(task_ids.map((id) => requireTask(ctx.store, id, 'task_ids')));
    const taskIds = named.length > 0 ? named.map(({ id }) => id) : undefined;
    if (!dry_run) await removeAbandonedCheckouts(ctx);
    return { dry_run, worktrees: await cleanWorktrees(ctx, { taskIds, force, dryRun: dry_run }) };
  },
});
