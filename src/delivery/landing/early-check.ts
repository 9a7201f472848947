import {
  isFaultOfCommit,
  mayRunAheadOfTime,
  OwnCheckout,
  withOwnCheckout,
} from '../../core/checks/api.ts';
import { predecessorsOf } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import type { SubmittedWork } from '../../engine/feature.ts';
import { resolveCommit, tryGit } from '../../repo/git.ts';
import type { CheckRunRow, TaskRow } from '../../store/schema/queue.ts';
import { acceptanceTestsFor } from './acceptance.ts';
import { Change } from './changes.ts';
import { openJobs } from './jobs.ts';
import { checksToLand, isForOneTask } from './judging.ts';

type Work = Omit<SubmittedWork, 'results'>;

/**
 * Runs the checks of a completion in a checkout of Baton's own, if landing would run the same checks
 * on the same files. One pass then serves both, which a pass in the agent's worktree never can.
 */
export async function checkAheadOfLanding(
  ctx: Context,
  work: Work,
): Promise<CheckRunRow | undefined> {
  const { task, submission, checks, signal } = work;
  const commit = submission.commit_id;
  if (!commit || !(await willLandAsItIs(ctx, work, commit))) return undefined;
  const request = { purpose: 'landing_ahead', onBehalfOf: task.id, reuse: true, signal };
  return withOwnCheckout(ctx, commit, (checkout) => checkout.runChecks(checks, request)).catch(
    (error: unknown) => {
      // The agent's worktree may do without the set-up, and landing says what is wrong with it.
      if (isFaultOfCommit(error)) return undefined;
      throw error;
    },
  );
}

/** Runs the checks that would land these tasks together, so that their landing finds a pass to reuse. */
export async function checkBatchAhead(
  ctx: Context,
  { commit, tasks, signal }: { commit: string; tasks: TaskRow[]; signal: AbortSignal },
): Promise<void> {
  const settings = await ctx.settings();
  const checks = checksToLand(settings, ...tasks);
  if (checks.length === 0 || checks.some(isForOneTask)) return;
  if (!mayRunAheadOfTime(settings, checks)) return;
  for (const task of tasks) if (await hasHiddenTests(ctx, task)) return;
  const checkout = await OwnCheckout.open(ctx, commit, 'landing');
  try {
    const onBehalfOf = tasks[0]?.id;
    await checkout.runChecks(checks, { purpose: 'landing_ahead', onBehalfOf, reuse: true, signal });
  } finally {
    await checkout.remove();
  }
}

/** Only landing lays them over the work, so no earlier run has its files. */
async function hasHiddenTests({ store }: Context, task: TaskRow): Promise<boolean> {
  return (await acceptanceTestsFor(store, task)).binding.some(({ hidden }) => hidden);
}

/** A wrong guess costs one run of the checks: landing reuses a pass only for the very same files. */
async function willLandAsItIs(ctx: Context, { task, claim, checks }: Work, commit: string) {
  const settings = await ctx.settings();
  if (settings.landing.batch === 1 || claim.holder !== 'runner') return false;
  // The agent's shell may have a PATH or a virtual environment that leads into its worktree.
  if (ctx.caller.holder === 'shell') return false;
  if (checksToLand(settings, task).length !== checks.length) return false;
  if (await hasHiddenTests(ctx, task)) return false;

  const jobs = await openJobs(ctx.store);
  const target = jobs.find(({ claim_id }) => claim_id === claim.id)?.target;
  const own = [task, ...(await predecessorsOf(ctx.store, task))].map(({ id }) => id);
  if (jobs.some((job) => job.target === target && !own.includes(job.task_id))) return false;
  const { root } = ctx.repository;
  const tip = target && (await resolveCommit(root, `refs/heads/${target}`));
  const fork = tip && (await tryGit(root, ['merge-base', tip, commit]));
  return tip && fork ? new Change(root, fork, tip).isIntactIn(commit) : false;
}
