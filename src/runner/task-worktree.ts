import { join } from 'node:path';
import { allowsCredentials, claimsSinceRevert, requireTask } from '../core/tasks/api.ts';
import {
  differenceFrom,
  filesWithConflictMarkers,
  type IntegrationBranch,
  jobsOn,
  landedSubmissions,
  merge,
  repairOf,
  startOfRevert,
} from '../delivery/landing/api.ts';
import { hadLanded } from '../delivery/review/api.ts';
import type { Context } from '../engine/context.ts';
import { unique } from '../kernel/collections.ts';
import { refused } from '../kernel/errors.ts';
import { lstatIfPresent } from '../kernel/files.ts';
import { sha256 } from '../kernel/ids.ts';
import { maskSecrets } from '../kernel/secrets.ts';
import { slugify } from '../kernel/text.ts';
import { captureChanges } from '../repo/capturing.ts';
import { isAncestor, resolveCommit } from '../repo/git.ts';
import { isCheckoutOf } from '../repo/git-folder.ts';
import { isOwnFile } from '../repo/own-files.ts';
import { gitIn } from '../repo/own-git.ts';
import { vacate } from '../repo/removal.ts';
import { keepCommit } from '../repo/set-aside.ts';
import { checkOutSubmodules } from '../repo/submodules.ts';
import { changedBetween, readStatus, readWorktreeState } from '../repo/worktree-state.ts';
import { addWorktree, assertNotCheckedOut } from '../repo/worktrees.ts';
import { fromJson } from '../store/json.ts';
import type { TaskRow } from '../store/schema/queue.ts';
import type { JobRow } from '../store/schema/runner.ts';
import { pointBranchAt, restoreGitLink, undoUnfitCommits, worktreeOf } from './task-branch.ts';

/** The hash keeps apart ids that differ only in case or signs, and those of an earlier database. */
export function worktreeNameFor(task: TaskRow): string {
  const hash = sha256(`${task.id} ${task.created_at}`).slice(0, 6);
  const title = slugify(maskSecrets(task.title), 30);
  return [slugify(task.id, 20), title, hash].filter(Boolean).join('-');
}

interface Opened {
  base: string;
  inherited: string[];
  conflicts: string[];
  hasUnjudgedWork: boolean;
}

/** The worktree of one job: the integration branch, with all earlier work on the task merged in. */
export class TaskWorktree {
  /** The commit of the integration branch that the task's changes are measured from. */
  readonly base: string;
  /** The files that differed from it before any agent of this job began. */
  readonly inherited: string[];
  /** The last run left work that was never accepted, so it may be all that the task needs. */
  readonly hasUnjudgedWork: boolean;
  readonly #job: JobRow;
  readonly #conflicts: string[];

  private constructor(job: JobRow, { base, inherited, conflicts, hasUnjudgedWork }: Opened) {
    this.#job = job;
    this.base = base;
    this.inherited = inherited;
    this.hasUnjudgedWork = hasUnjudgedWork;
    this.#conflicts = conflicts;
  }

  static async open(ctx: Context, job: JobRow, task: TaskRow, branch: IntegrationBranch) {
    const base = await branch.tip();
    const earlier = await earlierWork(ctx, task, branch, base);
    const isUsed = await checkOut(ctx, job, base);
    if (!isUsed && earlier.length === 0) {
      return new TaskWorktree(job, { base, inherited: [], conflicts: [], hasUnjudgedWork: false });
    }

    const uncommitted = await commitLeftovers(ctx, job, task);
    const conflicts: string[] = [];
    try {
      for (const commit of unique([...earlier, base])) {
        conflicts.push(...(await mergeAnyway(job, commit)));
      }
      await checkOutSubmodules(ctx.repository, worktreeOf(job));
    } catch (error) {
      // Git will not merge over what could not be committed. The agent mends that; landing merges.
      if (uncommitted.length === 0) throw error;
    }
    const { paths } = await differenceFrom(job.worktree, base);
    const marked = filesWithConflictMarkers(job.worktree, paths);
    const saved = (await claimsSinceRevert(ctx.store, task.id)).find(({ work }) => work !== null);
    const inherited = unique([...paths, ...uncommitted]);
    const hasWork = inherited.some((path) => !isOwnFile(path));
    return new TaskWorktree(job, {
      base,
      inherited,
      conflicts: unique([...conflicts, ...marked]),
      hasUnjudgedWork: hasWork && saved !== undefined && saved.state !== 'completed',
    });
  }

  /** Before the first launch this has conflicts without markers too, such as with a deletion. */
  conflicts(isFirstLaunch: boolean): string[] {
    const all = this.#conflicts;
    return isFirstLaunch ? all : filesWithConflictMarkers(this.#job.worktree, all);
  }

  /** Notes how things stand. The function that it returns says whether anything was done since. */
  async watch(ctx: Context): Promise<() => Promise<boolean>> {
    const job = this.#job;
    const before = await readWorktreeState(job.worktree);
    const writtenAt = this.#lastWritten();
    return async () => {
      restoreGitLink(ctx, job);
      const { path } = worktreeOf(job);
      const after = await readWorktreeState(path);
      const hasChanged = (await changedBetween(path, before, after)).length > 0;
      if (!allowsCredentials(await requireTask(ctx.store, job.task_id))) {
        await undoUnfitCommits(job, after, { launch: before.commit ?? this.base, base: this.base });
      }
      // An agent that writes saved work again, byte for byte, has still done the task.
      return hasChanged || this.#lastWritten() !== writtenAt;
    };
  }

  #lastWritten(): string {
    const stat = (path: string) => lstatIfPresent(join(this.#job.worktree, path));
    return this.inherited.map((path) => stat(path)?.mtimeMs).join();
  }
}

/** The commits to build on: what a repair is to get landed or a revert has undone, and the latest run's saved work. */
async function earlierWork(ctx: Context, task: TaskRow, branch: IntegrationBranch, base: string) {
  const commits: string[] = [];
  const repair = repairOf(task);
  if (repair) {
    const jobs = await jobsOn(ctx.store, repair.repairs);
    const source = jobs.find((job) => job.sealed_commit === repair.commit);
    if (!(await branch.obtain(repair.commit, source))) {
      const message = `The work of ${repair.repairs} is in ${repair.commit}, which this clone lacks.`;
      throw refused('COMMIT_MISSING', message);
    }
    commits.push(repair.commit);
  }
  const undone = startOfRevert(task);
  if (undone && (await branch.obtain(undone, undefined))) commits.push(undone);
  const jobs = await jobsOn(ctx.store, task.id);
  for (const claim of await claimsSinceRevert(ctx.store, task.id)) {
    // Work lands as new commits, and merging its own again could undo what has landed since.
    if (await hadLanded(ctx.store, claim)) break;
    const job = jobs.find(({ claim_id }) => claim_id === claim.id);
    // Work from a shared checkout is mixed with other tasks', and is only pointed to in the brief.
    const saved = claim.shared_checkout ? undefined : fromJson(claim.work)?.commit;
    const commit = job?.sealed_commit ?? saved;
    if (!commit || !(await branch.obtain(commit, job))) continue;
    // Work that has landed is no ancestor of the branch: merged again, it would undo later changes.
    const landed = await landedSubmissions(ctx.repository.root, [base, `^${commit}`]);
    return landed.some(({ submitted }) => submitted === saved) ? commits : [...commits, commit];
  }
  return commits;
}

/** Returns whether the task has had this worktree before, in which case all in it is kept. */
async function checkOut(ctx: Context, job: JobRow, base: string): Promise<boolean> {
  const { repository } = ctx;
  const claims = await claimsSinceRevert(ctx.store, job.task_id);
  // A claim gets its baseline only once its worktree is whole.
  const isUsed = claims.some((claim) => claim.worktree === job.worktree && claim.baseline !== null);
  restoreGitLink(ctx, job);
  if (isUsed && isCheckoutOf(job.clone, job.worktree)) return true;
  const aside = await vacate(repository, job.worktree);
  if (aside) ctx.warn(`What was in the broken worktree of ${job.task_id} is kept in ${aside}.`);
  await assertNotCheckedOut(repository, job.branch);
  const tip = await resolveCommit(repository.root, `refs/heads/${job.branch}`);
  if (tip && !isUsed && !(await isAncestor(repository.root, tip, base))) {
    const ref = await keepCommit(repository.root, tip);
    ctx.warn(`${job.task_id} starts afresh. What was on its branch is kept in ${ref}.`);
  }
  const commit = (isUsed && tip) || base;
  await addWorktree(repository, job.worktree, { commit, branch: job.branch });
  return isUsed;
}

/**
 * A person may have edited the files since the last run, and a merge needs them committed. Returns
 * the parts that cannot be.
 */
async function commitLeftovers(ctx: Context, job: JobRow, task: TaskRow): Promise<string[]> {
  const status = await readStatus(job.worktree);
  const { commit, obstacles } = await captureChanges(job.worktree, status, {
    changes: status.changes,
    message: `${job.task_id}: Save unfinished work`,
    time: await ctx.store.now(),
    allowsCredentials: allowsCredentials(task),
  });
  if (commit) await pointBranchAt(job, commit);
  return obstacles.map(({ part }) => part);
}

/** Conflicts are committed as they are, because a sandboxed agent can edit files but not `.git`. */
async function mergeAnyway(job: JobRow, commit: string): Promise<string[]> {
  const message = `${job.task_id}: Merge ${commit.slice(0, 12)}`;
  const conflicts = await merge(worktreeOf(job), commit, { message, fastForward: true });
  if (conflicts.length > 0) {
    const add = ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'];
    await gitIn(worktreeOf(job), add, { input: conflicts.join('\0') });
    await gitIn(worktreeOf(job), ['commit', '-qm', `${message}, with its conflicts unresolved`]);
  }
  return conflicts;
}
