import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isHeld } from '../../core/lifecycle.ts';
import { findTask } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import { hasDied } from '../../engine/leases.ts';
import { groupBy } from '../../kernel/collections.ts';
import { git, resolveCommit, tryGit } from '../../repo/git.ts';
import { isProcessAlive } from '../../repo/processes.ts';
import type { JobRow } from '../../store/schema/runner.ts';
import { isInThisClone, jobsOn } from './jobs.ts';
import { ownGit } from './merging.ts';
import { TRIAL_FOLDER } from './trial.ts';
import type { Leftover } from './views.ts';
import { removeWorktree } from './worktrees.ts';

export interface CleanRequest {
  /** Default: every task that a runner in this clone has worked on. */
  taskIds?: readonly string[] | undefined;
  force?: boolean;
  dryRun?: boolean;
}

/** Removes tasks' worktrees and branches, keeping any that hold something that is nowhere else. */
export async function cleanWorktrees(ctx: Context, request: CleanRequest): Promise<Leftover[]> {
  const { root } = ctx.repository;
  const leftovers: Leftover[] = [];
  for (const job of await latestJobs(ctx, request.taskIds)) {
    const { task_id, worktree, branch } = job;
    const tip = await resolveCommit(root, `refs/heads/${branch}`);
    if (tip === undefined && !existsSync(worktree)) continue;
    const use = await describeUse(ctx, job);
    const reason = use ?? (await describeUnmergedWork(ctx, job, tip));
    const removed = reason === null || (use === null && request.force === true);
    if (removed && !request.dryRun) {
      await removeWorktree(ctx.repository, worktree);
      // Unlike deleting the ref, this refuses a branch that somebody has checked out elsewhere.
      if (tip !== undefined) await ownGit(root, ['branch', '--quiet', '-D', branch]);
    }
    leftovers.push({ task_id, worktree, branch, removed, reason });
  }
  return leftovers;
}

async function latestJobs(ctx: Context, taskIds: readonly string[] | undefined) {
  const all = ctx.store.db.selectFrom('jobs').selectAll().orderBy('started_at', 'desc');
  const jobs = taskIds
    ? (await Promise.all(taskIds.map((id) => jobsOn(ctx.store, id)))).flat()
    : await jobsWithLeftovers(ctx, await all.execute());
  const own = jobs.filter((job) => isInThisClone(ctx, job));
  return [...groupBy(own, (job) => job.worktree).values()].flatMap((same) => same.slice(0, 1));
}

/** One listing spares a git process for each of the many jobs that have left nothing behind. */
async function jobsWithLeftovers(ctx: Context, jobs: JobRow[]): Promise<JobRow[]> {
  const listing = ['for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads'];
  const branches = new Set((await git(ctx.repository.root, listing)).split('\n'));
  return jobs.filter((job) => branches.has(job.branch) || existsSync(job.worktree));
}

async function describeUse(ctx: Context, job: JobRow): Promise<string | null> {
  const task = await findTask(ctx.store, job.task_id);
  const isAbandoned = job.state === 'running' && hasDied(ctx, job);
  const isInUse = job.state === 'running' || (task !== undefined && isHeld(task));
  return isInUse && !isAbandoned ? 'is being worked on' : null;
}

async function describeUnmergedWork(ctx: Context, job: JobRow, tip: string | undefined) {
  const commits = tip === undefined ? [] : [tip];
  if (existsSync(job.worktree)) {
    const status = ['status', '--porcelain=v2', '--branch', '--untracked-files=normal'];
    const isCheckout = existsSync(join(job.worktree, '.git'));
    const lines = isCheckout ? (await tryGit(job.worktree, status))?.split('\n') : undefined;
    if (!lines?.every((line) => line.startsWith('#'))) return 'has uncommitted files';
    commits.push(...lines.flatMap((line) => /^# branch\.oid (\w+)$/.exec(line)?.[1] ?? []));
  }
  const { defaultBranch } = await ctx.workspace.settingsInForce();
  const homes = [`refs/heads/${job.target}`, defaultBranch.ref ?? []].flat();
  const unmerged = ['rev-list', '--max-count=1', '--ignore-missing', ...commits, '--not', ...homes];
  const isMerged = (await git(ctx.repository.root, [...unmerged, '--'])) === '';
  return isMerged ? null : `has commits that are not in ${job.target}`;
}

/** A process that is killed while it lands leaves its trial checkout, which holds nobody's work. */
export async function removeAbandonedTrials(ctx: Context, folder: string): Promise<void> {
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    const pid = TRIAL_FOLDER.exec(name)?.[1];
    if (pid && !isProcessAlive(Number(pid))) {
      await removeWorktree(ctx.repository, join(folder, name));
    }
  }
}
