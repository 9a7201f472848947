import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { claimsOn, findTask } from '../core/tasks/api.ts';
import { listCommits, merge, repairOf } from '../delivery/landing/api.ts';
import type { Context } from '../engine/context.ts';
import { unique } from '../kernel/collections.ts';
import { type MergeSides, mergeTrees, pathOfEntry } from '../repo/bases.ts';
import { tryGit } from '../repo/git.ts';
import { gitIn } from '../repo/own-git.ts';
import { commitTree } from '../repo/snapshots.ts';
import { fromJson } from '../store/json.ts';
import type { TaskRow } from '../store/schema/queue.ts';
import type { JobRow } from '../store/schema/runner.ts';
import { worktreeOf } from './task-branch.ts';

// How earlier work on a task gets into its worktree.

/**
 * The commit to merge earlier work with. Work that had a head start began on commits that the branch
 * will never have: they land rewritten, repaired or not at all. A stand-in for the tip that descends
 * from those makes git merge only what the task itself changed.
 */
export async function baseForMerging(
  ctx: Context,
  job: JobRow,
  task: TaskRow,
  { tip, earlier }: { tip: string; earlier: string[] },
): Promise<string> {
  const { root } = ctx.repository;
  const starts = await earlierStarts(ctx, task);
  if (starts.length === 0) return tip;
  const unmerged = await listCommits(root, [...earlier, `refs/heads/${job.branch}`, `^${tip}`]);
  const superseded = starts.filter((start) => unmerged.includes(start));
  if (superseded.length === 0) return tip;
  const message = `Stand in for ${job.target}\n`;
  const parents = [tip, ...superseded];
  return commitTree(root, `${tip}^{tree}`, { parents, message, time: job.started_at });
}

/** Where a runner began each try at the task, and at the work that it repairs. */
async function earlierStarts(ctx: Context, task: TaskRow): Promise<string[]> {
  const claims = await claimsOn(ctx.store, task.id);
  const own = claims.flatMap(({ holder, baseline }) =>
    holder === 'runner' ? (fromJson(baseline)?.commit ?? []) : [],
  );
  const repair = repairOf(task);
  const repaired = repair && (await findTask(ctx.store, repair.repairs));
  const inherited = repaired && repaired.seq < task.seq ? await earlierStarts(ctx, repaired) : [];
  return unique([...own, ...inherited]);
}

/**
 * Returns the paths that conflict. Git cannot start a merge while another is open, so conflicts are
 * committed as they are, unless there is one commit and `leavesOpen` is set.
 */
export async function mergeAll(job: JobRow, commits: string[], { leavesOpen = false }) {
  const worktree = worktreeOf(job);
  const all: string[] = [];
  for (const commit of commits) {
    const message = mergeMessage(job, commit);
    const conflicts = await merge(worktree, commit, { message, fastForward: true });
    all.push(...conflicts);
    if (conflicts.length === 0 || leavesOpen) continue;
    const add = ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'];
    await gitIn(worktree, add, { input: conflicts.join('\0') });
    await gitIn(worktree, ['commit', '-qm', `${message}, with its conflicts unresolved`]);
  }
  return all;
}

/**
 * Saving a repair's work commits its merge, markers and all. This makes it an unfinished merge again,
 * in which all is staged but the files that still have markers. No file is touched.
 */
export async function reopenMerge(
  job: JobRow,
  sides: Omit<MergeSides, 'ancestor'>,
  marked: string[],
) {
  const { ours, theirs } = sides;
  const ancestor = marked.length > 0 && (await tryGit(job.worktree, ['merge-base', ours, theirs]));
  if (!ancestor) return;
  const { unmerged } = await mergeTrees(job.worktree, { ancestor, ours, theirs });
  const entries = unmerged.filter((entry) => marked.includes(pathOfEntry(entry)));
  if (entries.length === 0) return;
  const worktree = worktreeOf(job);
  const absent = '0'.repeat(ours.length);
  const removals = unique(entries.map(pathOfEntry)).map((path) => `0 ${absent}\t${path}`);
  await gitIn(worktree, ['reset', '--quiet', '--soft', ours, '--']);
  writeFileSync(join(worktree.gitDir, 'MERGE_HEAD'), `${theirs}\n`);
  writeFileSync(join(worktree.gitDir, 'MERGE_MSG'), `${mergeMessage(job, theirs)}\n`);
  const input = [...removals, ...entries].map((entry) => `${entry}\0`).join('');
  await gitIn(worktree, ['update-index', '-z', '--index-info'], { input });
}

function mergeMessage(job: JobRow, commit: string): string {
  return `${job.task_id}: Merge ${commit.slice(0, 12)}`;
}
