import { join } from 'node:path';
import { worktreePoolOf } from '../core/checks/api.ts';
import { allowsCredentials, claimsSinceRevert, requireTask } from '../core/tasks/api.ts';
import {
  differenceFrom,
  filesWithConflictMarkers,
  type IntegrationBranch,
  jobsOn,
  landedSubmissions,
  repairOf,
  startOfRevert,
} from '../delivery/landing/api.ts';
import { hadLanded } from '../delivery/review/api.ts';
import type { Context } from '../engine/context.ts';
import { unique } from '../kernel/collections.ts';
import { refused } from '../kernel/errors.ts';
import { lstatIfPresent } from '../kernel/files.ts';
import { captureChanges } from '../repo/capturing.ts';
import { prepareWorktree } from '../repo/checkouts.ts';
import { isAncestor, resolveCommit } from '../repo/git.ts';
import { isCheckoutOf, mergeHeadsOf } from '../repo/git-folder.ts';
import { isOwnFile } from '../repo/own-files.ts';
import { FOR_AGENT } from '../repo/pool.ts';
import { vacate } from '../repo/removal.ts';
import { keepCommit } from '../repo/set-aside.ts';
import { readRecipe } from '../repo/setup-inputs.ts';
import { checkOutSubmodules } from '../repo/submodules.ts';
import {
  changedBetween,
  readStatus,
  readWorktreeState,
  type WorktreeStatus,
} from '../repo/worktree-state.ts';
import { addWorktree, assertNotCheckedOut } from '../repo/worktrees.ts';
import { fromJson } from '../store/json.ts';
import type { TaskRow } from '../store/schema/queue.ts';
import type { JobRow } from '../store/schema/runner.ts';
import type { ClaimedJob } from './claiming.ts';
import { pointBranchAt, restoreGitLink, undoUnfitCommits, worktreeOf } from './task-branch.ts';
import { baseForMerging, mergeAll, reopenMerge } from './task-merges.ts';
import { isLatestWorkUnjudged } from './unjudged-work.ts';

interface Opened {
  base: string;
  inherited: string[];
  conflicts: string[];
  hasUnjudgedWork: boolean;
  isPristine: boolean;
}

export interface Aftermath {
  hasChanged: boolean;
  /** The worktree's status, unless Baton has had to change that since it was read. */
  status: WorktreeStatus | undefined;
}

/** The worktree of one job: the integration branch, with all earlier work on the task merged in. */
export class TaskWorktree {
  /** What the task's changes are measured from: the branch, with any prerequisites still to land. */
  readonly base: string;
  /** The files that differed from it before any agent of this job began. */
  readonly inherited: string[];
  /** The last run left work that was never accepted, so it may be all that the task needs. */
  readonly hasUnjudgedWork: boolean;
  /** When it was opened, it held the files of its commit and nothing else. */
  readonly isPristine: boolean;
  readonly #job: JobRow;
  readonly #conflicts: string[];

  private constructor(
    job: JobRow,
    { base, inherited, conflicts, hasUnjudgedWork, isPristine }: Opened,
  ) {
    this.#job = job;
    this.base = base;
    this.inherited = inherited;
    this.hasUnjudgedWork = hasUnjudgedWork;
    this.#conflicts = conflicts;
    this.isPristine = isPristine;
  }

  static async open(ctx: Context, { job, task, headStart }: ClaimedJob, branch: IntegrationBranch) {
    const tip = headStart.commit ?? (await branch.tip());
    const earlier = await earlierWork(ctx, task, branch, tip);
    const base = await baseForMerging(ctx, job, task, { tip, earlier });
    const isUsed = await checkOut(ctx, job, base);
    if (!isUsed && earlier.length === 0) {
      const untouched = { inherited: [], conflicts: [], hasUnjudgedWork: false, isPristine: true };
      return new TaskWorktree(job, { base, ...untouched });
    }

    const uncommitted = await commitLeftovers(ctx, job, task);
    const repaired = repairOf(task)?.commit;
    const leavesOpen = repaired !== undefined && !isUsed && earlier.length === 1;
    const conflicts: string[] = [];
    try {
      const commits = isUsed ? unique([...earlier, base]) : earlier;
      conflicts.push(...(await mergeAll(job, commits, { leavesOpen })));
      await checkOutSubmodules(ctx.repository, worktreeOf(job));
    } catch (error) {
      // Git will not merge over what could not be committed. The agent mends that; landing merges.
      if (uncommitted.length === 0) throw error;
    }
    const isMerging = mergeHeadsOf(job.worktree).length > 0;
    const paths = isMerging
      ? Object.keys((await readWorktreeState(job.worktree)).dirty)
      : (await differenceFrom(job.worktree, base)).paths;
    const marked = filesWithConflictMarkers(job.worktree, paths);
    if (repaired && !isMerging) await reopenMerge(job, { ours: base, theirs: repaired }, marked);
    const inherited = unique([...paths, ...uncommitted]);
    const hasWork = inherited.some((path) => !isOwnFile(path));
    return new TaskWorktree(job, {
      base,
      inherited,
      conflicts: unique([...conflicts, ...marked]),
      hasUnjudgedWork: hasWork && (await isLatestWorkUnjudged(ctx, task.id)),
      isPristine: !isUsed && conflicts.length + marked.length === 0,
    });
  }

  get isMerging(): boolean {
    return mergeHeadsOf(this.#job.worktree).length > 0;
  }

  /** Copies the listed files and runs the set-up, or has the run's pool supply what those make. */
  async setUp(ctx: Context): Promise<void> {
    const { repository, signal } = ctx;
    const settings = await ctx.settings();
    const run = () => prepareWorktree(repository, this.#job.worktree, settings, signal);
    const pool = worktreePoolOf(ctx);
    // What a set-up makes inside a submodule cannot be listed.
    const isListable = this.isPristine && !lstatIfPresent(join(this.#job.worktree, '.gitmodules'));
    if (!pool || !isListable || settings.worktrees.setup === undefined) return run();
    const recipe = await readRecipe(repository, settings);
    await pool.setUp({ worktree: worktreeOf(this.#job), settings, recipe, run });
  }

  /** Before the first launch this has conflicts without markers too, such as with a deletion. */
  conflicts(isFirstLaunch: boolean): string[] {
    const all = this.#conflicts;
    return isFirstLaunch ? all : filesWithConflictMarkers(this.#job.worktree, all);
  }

  /**
   * Notes how things stand, which `known` spares it from reading. The function that it returns says
   * what was done since.
   */
  async watch(ctx: Context, known?: WorktreeStatus): Promise<() => Promise<Aftermath>> {
    const job = this.#job;
    const before = known?.state ?? (await readWorktreeState(job.worktree));
    const writtenAt = this.#lastWritten();
    const wasMerging = this.isMerging;
    return async () => {
      restoreGitLink(ctx, job);
      const { path } = worktreeOf(job);
      const status = await readStatus(path);
      const after = status.state;
      const hasEdited = (await changedBetween(path, before, after)).length > 0;
      const starts = { launch: before.commit ?? this.base, base: this.base };
      const isUndone =
        !allowsCredentials(await requireTask(ctx.store, job.task_id)) &&
        (await undoUnfitCommits(job, after, starts));
      // Keeping a file that the other side deleted takes only git commands.
      const hasConcluded = wasMerging && after.commit !== before.commit;
      // An agent that writes saved work again, byte for byte, has still done the task.
      const hasChanged = hasEdited || hasConcluded || this.#lastWritten() !== writtenAt;
      return { hasChanged, status: isUndone ? undefined : status };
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
  const start = { commit, branch: job.branch };
  const pool = worktreePoolOf(ctx);
  if (pool)
    await pool.add(job.worktree, { ...start, use: FOR_AGENT, spare: pool.takeSpare(FOR_AGENT) });
  else await addWorktree(repository, job.worktree, start);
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
