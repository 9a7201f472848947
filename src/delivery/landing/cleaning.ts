import { existsSync } from 'node:fs';
import { removeAbandonedCheckouts, worktreePoolOf } from '../../core/checks/api.ts';
import { isHeld } from '../../core/lifecycle.ts';
import { archiveOldWork, findTask } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import { hasDied } from '../../engine/leases.ts';
import { groupBy } from '../../kernel/collections.ts';
import { captureChanges } from '../../repo/capturing.ts';
import { git, isAncestor, resolveCommit } from '../../repo/git.ts';
import { isCheckoutOf } from '../../repo/git-folder.ts';
import { findLinkedWorktree, gitIn, ownGit } from '../../repo/own-git.ts';
import { describeLoss, removeWorktree, vacate } from '../../repo/removal.ts';
import { keepCommit } from '../../repo/set-aside.ts';
import { readStatus } from '../../repo/worktree-state.ts';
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
  if (!request.taskIds && !request.dryRun) {
    await removeAbandonedCheckouts(ctx);
    await ctx.attempt('Archiving old work', () => archiveOldWork(ctx));
  }
  for (const job of await latestJobs(ctx, request.taskIds)) {
    const { task_id, worktree, branch } = job;
    const tip = await resolveCommit(root, `refs/heads/${branch}`);
    if (tip === undefined && !existsSync(worktree)) continue;
    const use = await describeUse(ctx, job);
    const reason = use ?? (await removeIfMerged(ctx, job, tip, request));
    const removed = reason === null || (use === null && request.force === true);
    let saved_in: string[] = [];
    if (removed && !request.dryRun) {
      if (reason !== null) saved_in = await saveAndRemove(ctx, job, tip);
      // Unlike deleting the ref, this refuses a branch that somebody has checked out elsewhere.
      if (tip !== undefined) await ownGit(root, ['branch', '--quiet', '-D', branch]);
    }
    leftovers.push({ task_id, worktree, branch, removed, reason, saved_in });
  }
  return leftovers;
}

/** Returns the refs that hold the work now, and the folder if it has what no commit can hold. */
async function saveAndRemove(ctx: Context, job: JobRow, tip: string | undefined) {
  const { repository } = ctx;
  const files = await ctx.attempt(`Committing ${job.worktree}`, () => commitAllFiles(ctx, job));
  const isTipHeld = files && tip && (await isAncestor(repository.root, tip, files));
  const places: string[] = [];
  for (const commit of isTipHeld ? [files] : [files, tip]) {
    if (commit) places.push(await keepCommit(repository.root, commit));
  }
  const aside = await vacate(repository, job.worktree);
  return aside ? [...places, aside] : places;
}

/** Leaves the worktree detached at the commit, so that no branch of anybody's moves. */
async function commitAllFiles(ctx: Context, job: JobRow): Promise<string | null> {
  const worktree = findLinkedWorktree(job.clone, job.worktree);
  if (!worktree || !isCheckoutOf(job.clone, job.worktree)) return null;
  const status = await readStatus(job.worktree, { withByProducts: true });
  const { commit } = await captureChanges(job.worktree, status, {
    changes: [...status.changes, ...status.own],
    message: `${job.task_id}: Save unfinished work\n`,
    time: await ctx.store.now(),
  });
  if (commit) await gitIn(worktree, ['update-ref', '--no-deref', 'HEAD', commit]);
  return commit;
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

/** Returns why the worktree stays, or null if it has gone or, in a dry run, would. */
async function removeIfMerged(
  ctx: Context,
  job: JobRow,
  tip: string | undefined,
  { dryRun }: CleanRequest,
) {
  const unmerged = tip === undefined ? null : await describeUnmergedCommits(ctx, job, tip);
  if (unmerged || dryRun) return (await describeLoss(ctx.repository, job.worktree)) ?? unmerged;
  return worktreePoolOf(ctx)?.recycle(job.worktree) ?? removeWorktree(ctx.repository, job.worktree);
}

async function describeUnmergedCommits(ctx: Context, job: JobRow, tip: string) {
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
