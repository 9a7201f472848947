import * as z from 'zod';
import type { Context } from '../../engine/context.ts';
import { name, worktree } from '../../engine/fields.ts';
import { defineOperation } from '../../engine/operation.ts';
import { within } from '../../kernel/clock.ts';
import { takeSnapshot } from '../../repo/snapshots.ts';
import { fromJson } from '../../store/json.ts';
import type { CheckRunRow } from '../../store/schema/queue.ts';
import { logPathOf } from './logs.ts';
import { isUnfinished, latestRunOf, markCollected, openRun } from './records.ts';
import { awaitRun, finishRun } from './running.ts';
import { assertChecksExist, configuredChecks } from './selection.ts';
import { checkResultView, viewCheckRun } from './views.ts';

const PURPOSE = 'request';

export const triggerValidation = defineOperation({
  name: 'trigger_validation',
  description:
    'Run the configured checks now, at no cost in attempts. If status is verifying, call again.',
  role: 'agent',
  tool: 'worker',
  input: z.object({
    checks: z.array(name).optional().describe('Only these checks. Default: all.'),
    worktree,
  }),
  output: z.object({
    status: z.enum(['passed', 'failed', 'verifying', 'no_checks']),
    all_passed: z.boolean(),
    tree: z.string().nullable(),
    checks: z.array(checkResultView),
  }),
  async handler(ctx, input) {
    await assertChecksExist(ctx, input.checks);
    const checks = configuredChecks(await ctx.settings(), input.checks);
    const unjudged = { all_passed: false, tree: null, checks: [] };
    if (checks.length === 0) {
      ctx.warn('baton.yaml has no checks, so nothing was run.');
      return { status: 'no_checks' as const, ...unjudged };
    }

    const folder = ctx.worktree ?? ctx.repository.root;
    let run = await collectEarlierRun(ctx, folder);
    if (!run) {
      const opened = await ctx.write((tx) => openRun(tx, { purpose: PURPOSE, worktree: folder }));
      const finishing = ctx.caller.track(finishRun(ctx, opened, { checks, reuse: false }));
      run = (await within(ctx.caller.maxWaitMs, finishing)) ?? opened;
    }
    if (isUnfinished(run)) return { status: 'verifying' as const, ...unjudged };
    await markCollected(ctx, run);
    for (const result of fromJson(run.results).filter(({ passed }) => !passed)) {
      const log = logPathOf(ctx, result);
      if (log) ctx.warn(`The whole output of ${result.name} is in ${log}.`);
    }
    const all_passed = run.state === 'passed';
    const { tree, checks: results } = viewCheckRun(run, 4000);
    return {
      status: all_passed ? ('passed' as const) : ('failed' as const),
      all_passed,
      tree,
      checks: results,
    };
  },
});

/** The run that an earlier call left going, if its verdict still describes the worktree. */
async function collectEarlierRun(ctx: Context, folder: string): Promise<CheckRunRow | undefined> {
  const latest = await latestRunOf(ctx.store, { purpose: PURPOSE, worktree: folder });
  if (!latest || latest.collected) return undefined;
  const run = await awaitRun(ctx, latest, performance.now() + ctx.caller.maxWaitMs);
  if (run.state === 'interrupted') return undefined;
  if (isUnfinished(latest)) return run;
  const { content } = await takeSnapshot(folder);
  return content === run.content ? run : undefined;
}
