import * as z from 'zod';
import { defineOperation } from '../../../engine/operation.ts';
import { invalidArgument, refused } from '../../../kernel/errors.ts';
import { confine } from '../../../repo/confine.ts';
import { OWN_PATHS } from '../../../repo/own-files.ts';
import { defaultBranchName } from '../default-branch.ts';
import { AGGREGATE_DRIVER, DASHBOARD_DRIVER } from '../enforcement/git-config.ts';
import { readIn, writeIn } from '../files.ts';
import { measure } from '../views.ts';
import { ON_FILES } from './tiers.ts';

export const checkBudget = defineOperation({
  name: 'check_budget',
  description: "Count a file's tokens against its budget.",
  role: 'viewer',
  ...ON_FILES,
  input: z.object({
    path: z
      .string()
      .default(OWN_PATHS.dashboard)
      .describe("A file, or a branch's folder of handoffs."),
    limit: z
      .int()
      .min(1)
      .optional()
      .describe('Default: 2000 for a log, 3000 for branch handoffs, else 5000.'),
  }),
  output: measure,
  async handler(ctx, { path, limit }) {
    const { measurePath } = await import('../enforcement/budget.ts');
    return measurePath(ctx.requireWorktree(), path, limit);
  },
});

export const guardDashboard = defineOperation({
  name: 'guard_dashboard',
  description: 'Refuse a branch that changes the dashboard, and a dashboard over its budget.',
  role: 'viewer',
  ...ON_FILES,
  input: z.object({
    base: z
      .string()
      .optional()
      .describe('What the branch will be merged into. Default: the default branch.'),
    staged: z
      .boolean()
      .default(false)
      .describe('Judge what is about to be committed, as the hook does.'),
    index_file: z.string().optional().describe('The index that git gave the hook.'),
  }),
  output: z.object({
    ok: z.boolean(),
    violations: z.array(z.object({ code: z.string(), message: z.string() })),
  }),
  async handler(ctx, { base, staged, index_file }) {
    if (staged && base !== undefined)
      throw invalidArgument('base', 'does not apply to staged changes.');
    const { guardBranch, guardStaged } = await import('../enforcement/guard.ts');
    const violations = await (staged ? guardStaged(ctx, index_file) : guardBranch(ctx, base));
    return { ok: violations.length === 0, violations };
  },
});

export const runMergeDriver = defineOperation({
  name: 'run_merge_driver',
  description: 'Merge the dashboard or a branch handoff. Git runs this.',
  role: 'agent',
  ...ON_FILES,
  input: z.object({
    driver: z.enum([DASHBOARD_DRIVER, AGGREGATE_DRIVER]),
    base: z.string().describe("The common ancestor's version."),
    ours: z.string().describe('Our version, which the result replaces.'),
    theirs: z.string().describe('Their version.'),
  }),
  output: z.object({}),
  async handler(ctx, { driver, base, ours, theirs }) {
    const { mergeBranchHandoff, mergeDashboard } = await import('../enforcement/merging.ts');
    const root = ctx.requireWorktree();
    const at = (path: string) => confine(root, path).absolute;
    const files = { base: at(base), ours: at(ours), theirs: at(theirs) };
    if (driver === DASHBOARD_DRIVER) await mergeDashboard(ctx.workspace, root, files);
    else mergeBranchHandoff(files);
    return {};
  },
});

export const writeWorkflow = defineOperation({
  name: 'write_workflow',
  description:
    'Add a GitHub Actions workflow that guards pull requests and refreshes the dashboard.',
  role: 'admin',
  ...ON_FILES,
  input: z.object({}),
  output: z.object({ path: z.string() }),
  async handler(ctx) {
    const { fillTemplate, WORKFLOW } = await import('../templates.ts');
    const root = ctx.requireWorktree();
    const branch = JSON.stringify(await defaultBranchName(ctx.workspace));
    const text = fillTemplate('github-workflow.yml', { branch });
    if ((readIn(root, WORKFLOW) ?? text) !== text) {
      throw refused(
        'WOULD_OVERWRITE',
        `${WORKFLOW} exists, and differs from Baton's. Move it aside first.`,
      );
    }
    writeIn(root, WORKFLOW, text);
    return { path: WORKFLOW };
  },
});
