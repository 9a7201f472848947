import { existsSync } from 'node:fs';
import { isHeld } from '../../core/lifecycle.ts';
import { findTask } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import { hasDied } from '../../engine/leases.ts';
import { groupBy } from '../../kernel/collections.ts';
import { git, resolveCommit } from '../../repo/git.ts';
import { ownGit } from '../../repo/own-git.ts';
import { describeLoss, removeWorktree } from '../../repo/removal.ts';
import type { JobRow } from '../../store/schema/runner.ts';
import { listBranches } from './branch-names.ts';
import { isInThisClone, jobsOn } from './jobs.ts';
import { followMovedClone } from './relocation.ts';
import type { Leftover } from './views.ts';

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
  await followMovedClone(ctx);
  for (const job of await latestJobs(ctx, request.taskIds)) {
    const { task_id, worktree, branch } = job;
    const tip = await resolveCommit(root, `refs/heads/${branch}`);
    if (tip === undefined && !existsSync(worktree)) continue;
    const use = await describeUse(ctx, job);
    const reason = use ?? (await describeUnmergedWork(ctx, job, tip));
    const discard = use === null && request.force === true;
    let removed = reason === null || discard;
    if (removed && !request.dryRun) {
      removed = (await removeWorktree(ctx.repository, worktree, { discard })) === null;
      // Unlike deleting the ref, this refuses a branch that somebody has checked out elsewhere.
      if (removed && tip !== undefined) await ownGit(root, ['branch', '--quiet', '-D', branch]);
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
  const branches = new Set(await listBranches(ctx.repository.root));
  return jobs.filter((job) => branches.has(job.branch) || existsSync(job.worktree));
}

async function describeUse(ctx: Context, job: JobRow): Promise<string | null> {
  const task = await findTask(ctx.store, job.task_id);
  if (task?.status === 'in_review') return 'waits for review';
  const isAbandoned = job.state === 'running' && hasDied(ctx, job);
  const isInUse = job.state === 'running' || (task !== undefined && isHeld(task));
  return isInUse && !isAbandoned ? 'is being worked on' : null;
}

async function describeUnmergedWork(ctx: Context, job: JobRow, tip: string | undefined) {
  const loss = await describeLoss(ctx.repository, job.worktree);
  if (loss !== null || tip === undefined) return loss;
  const { defaultBranch } = await ctx.workspace.settingsInForce();
  const task = await findTask(ctx.store, job.task_id);
  // Work lands as new commits, so the branch's history does not show that it has.
  const hasLanded = task?.landed_commit && task.claim_id === job.claim_id;
  const landed = hasLanded ? (job.sealed_commit ?? task.result_commit) : null;
  const homes = [`refs/heads/${job.target}`, defaultBranch.ref ?? [], landed ?? []].flat();
  const unmerged = ['rev-list', '--max-count=1', '--ignore-missing', tip, '--not', ...homes];
  const isMerged = (await git(ctx.repository.root, [...unmerged, '--'])) === '';
  return isMerged ? null : `has commits that are not in ${job.target}`;
}
