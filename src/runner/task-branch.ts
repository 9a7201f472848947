import { existsSync, lstatSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../engine/context.ts';
import { randomId } from '../kernel/ids.ts';
import { isCheckoutOf, unfinishedSeries } from '../repo/git-folder.ts';
import { resetOfIndexOnly } from '../repo/git-version.ts';
import { inspectHistory } from '../repo/obstacles.ts';
import {
  findLinkedWorktree,
  gitIn,
  type LinkedWorktree,
  requireLinkedWorktree,
} from '../repo/own-git.ts';
import type { WorktreeState } from '../repo/worktree-state.ts';
import type { JobRow } from '../store/schema/runner.ts';

// Puts git's view of a job's worktree right, whatever its agent did to it. No file of the work is touched.

export function worktreeOf(job: JobRow): LinkedWorktree {
  return requireLinkedWorktree(job.clone, job.worktree);
}

/** Puts the job's branch at a commit that holds what is in its worktree, and touches no file. */
export async function pointBranchAt(job: JobRow, commit: string): Promise<void> {
  const point = async () => {
    // The agent may have switched to some other branch, which must not be the one that moves.
    await gitIn(worktreeOf(job), ['symbolic-ref', 'HEAD', `refs/heads/${job.branch}`]);
    await gitIn(worktreeOf(job), [...(await resetOfIndexOnly(job.clone)), commit, '--']);
  };
  await point().catch(() => {
    removeLocks(job);
    return point();
  });
  const series = unfinishedSeries(job.worktree);
  if (series) await gitIn(worktreeOf(job), [series, '--quit']);
}

/** An agent that was killed in the middle of a git command leaves these, and nobody else uses them. */
function removeLocks(job: JobRow): void {
  const { gitDir } = worktreeOf(job);
  const files = [
    join(gitDir, 'index'),
    join(gitDir, 'HEAD'),
    join(job.clone, 'refs/heads', job.branch),
  ];
  // With reftable, `refs/heads` is a file, and no path below it exists.
  for (const lock of files.map((file) => `${file}.lock`).filter(existsSync)) rmSync(lock);
}

/** A scaffolder may remove the worktree's `.git`, or put a new repository in its place. */
export function restoreGitLink(ctx: Context, job: JobRow): void {
  if (!existsSync(job.worktree) || isCheckoutOf(job.clone, job.worktree)) return;
  const recorded = findLinkedWorktree(job.clone, job.worktree);
  if (!recorded) return;
  const link = join(job.worktree, '.git');
  if (lstatSync(link, { throwIfNoEntry: false })?.isDirectory()) {
    const aside = `${job.worktree}.${randomId('git')}`;
    renameSync(link, aside);
    ctx.warn(
      `The agent of ${job.task_id} made a new repository of its worktree. Its files count as the work, and its .git is kept in ${aside}.`,
    );
  }
  rmSync(link, { force: true });
  writeFileSync(link, `gitdir: ${recorded.gitDir}\n`);
}

/**
 * Undoes commits that hold a credential or a huge file, back to where the launch or the task began.
 * A sandboxed agent could not, and as uncommitted files they are kept out of saved work. Returns
 * whether there were any.
 */
export async function undoUnfitCommits(
  job: JobRow,
  now: WorktreeState,
  starts: { launch: string; base: string },
) {
  const { base, launch } = starts;
  const isFit = async (commit: string) =>
    commit === base || (await inspectHistory(job.worktree, { base, commit })).length === 0;
  if (now.commit === null || (await isFit(now.commit))) return false;
  const fit = (await isFit(launch))
    ? launch
    : await gitIn(worktreeOf(job), ['merge-base', base, now.commit]);
  // Another branch that the agent has switched to is not Baton's to move.
  const detach = now.branch === job.branch ? [] : ['--no-deref'];
  removeLocks(job);
  await gitIn(worktreeOf(job), ['update-ref', '-m', 'baton: undo commits', ...detach, 'HEAD', fit]);
  return true;
}
