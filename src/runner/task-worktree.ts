import { existsSync, lstatSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { claimsOn } from '../core/tasks/api.ts';
import {
  differenceFrom,
  filesWithConflictMarkers,
  type IntegrationBranch,
  jobsOn,
  merge,
  repairOf,
} from '../delivery/landing/api.ts';
import type { Context } from '../engine/context.ts';
import { unique } from '../kernel/collections.ts';
import { refused } from '../kernel/errors.ts';
import { sha256 } from '../kernel/ids.ts';
import { maskSecrets } from '../kernel/secrets.ts';
import { slugify } from '../kernel/text.ts';
import { resolveCommit } from '../repo/git.ts';
import { gitIn, type LinkedWorktree, requireLinkedWorktree } from '../repo/own-git.ts';
import { vacate } from '../repo/removal.ts';
import { commitPaths, isLikelySecret } from '../repo/snapshots.ts';
import { checkOutSubmodules } from '../repo/submodules.ts';
import { changedBetween, readWorktreeState, type WorktreeState } from '../repo/worktree-state.ts';
import { addWorktree } from '../repo/worktrees.ts';
import { fromJson } from '../store/json.ts';
import type { TaskRow } from '../store/schema/queue.ts';
import type { JobRow } from '../store/schema/runner.ts';

/** The hash keeps apart ids that differ only in case or signs, and those of an earlier database. */
export function worktreeNameFor(task: TaskRow): string {
  const hash = sha256(`${task.id} ${task.created_at}`).slice(0, 6);
  const title = slugify(maskSecrets(task.title), 30);
  return [slugify(task.id, 20), title, hash].filter(Boolean).join('-');
}

function worktreeOf(job: JobRow): LinkedWorktree {
  return requireLinkedWorktree(job.clone, job.worktree);
}

/** Puts the job's branch at a commit that holds what is in its worktree, and touches no file. */
export async function pointBranchAt(job: JobRow, commit: string): Promise<void> {
  const point = async () => {
    // The agent may have switched to some other branch, which must not be the one that moves.
    await gitIn(worktreeOf(job), ['symbolic-ref', 'HEAD', `refs/heads/${job.branch}`]);
    await gitIn(worktreeOf(job), ['reset', '--quiet', commit, '--']);
  };
  await point().catch(() => {
    removeLocks(job);
    return point();
  });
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

/** The worktree of one job: the integration branch, with all earlier work on the task merged in. */
export class TaskWorktree {
  /** The commit of the integration branch that the task's changes are measured from. */
  readonly base: string;
  /** The files that differed from it before any agent of this job began. */
  readonly inherited: string[];
  readonly #job: JobRow;
  readonly #conflicts: string[];

  private constructor(job: JobRow, base: string, inherited: string[], conflicts: string[]) {
    this.#job = job;
    this.base = base;
    this.inherited = inherited;
    this.#conflicts = conflicts;
  }

  static async open(ctx: Context, job: JobRow, task: TaskRow, branch: IntegrationBranch) {
    const base = await branch.tip();
    const earlier = await earlierWork(ctx, task, branch);
    const isUsed = await checkOut(ctx, job, base);
    if (!isUsed && earlier.length === 0) return new TaskWorktree(job, base, [], []);

    const conflicts: string[] = [];
    for (const commit of unique([...earlier, base])) {
      conflicts.push(...(await mergeAnyway(job, commit)));
    }
    await checkOutSubmodules(ctx.repository, worktreeOf(job));
    const { paths } = await differenceFrom(job.worktree, base);
    const marked = filesWithConflictMarkers(job.worktree, paths);
    return new TaskWorktree(job, base, paths, unique([...conflicts, ...marked]));
  }

  /** Before the first launch this has conflicts without markers too, such as with a deletion. */
  conflicts(isFirstLaunch: boolean): string[] {
    const all = this.#conflicts;
    return isFirstLaunch ? all : filesWithConflictMarkers(this.#job.worktree, all);
  }

  /** Notes how things stand. The function that it returns says whether anything was done since. */
  async watch(): Promise<() => Promise<boolean>> {
    const { worktree } = this.#job;
    const before = await readWorktreeState(worktree);
    const writtenAt = this.#lastWritten();
    return async () => {
      const after = await readWorktreeState(worktree);
      const hasChanged = (await changedBetween(worktree, before, after)).length > 0;
      await this.#uncommitCredentials(before, after);
      // An agent that writes saved work again, byte for byte, has still done the task.
      return hasChanged || this.#lastWritten() !== writtenAt;
    };
  }

  #lastWritten(): string {
    const stat = (path: string) =>
      lstatSync(join(this.#job.worktree, path), { throwIfNoEntry: false });
    return this.inherited.map((path) => stat(path)?.mtimeMs).join();
  }

  /** Uncommitted credentials are left out of saved work, so undoing the commits is all it takes. */
  async #uncommitCredentials(before: WorktreeState, after: WorktreeState): Promise<void> {
    if (before.commit === null || after.commit === before.commit) return;
    const { credentials } = await differenceFrom(this.#job.worktree, before.commit);
    if (credentials.length > 0) await pointBranchAt(this.#job, before.commit);
  }
}

/** The commits to build on: what a repair is to get landed, and the latest run's saved work. */
async function earlierWork(ctx: Context, task: TaskRow, branch: IntegrationBranch) {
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
  const jobs = await jobsOn(ctx.store, task.id);
  for (const claim of await claimsOn(ctx.store, task.id)) {
    const job = jobs.find(({ claim_id }) => claim_id === claim.id);
    // Work from a shared checkout is mixed with other tasks', and is only pointed to in the brief.
    const saved = claim.shared_checkout ? undefined : fromJson(claim.work)?.commit;
    const commit = job?.sealed_commit ?? saved;
    if (commit && (await branch.obtain(commit, job))) return [...commits, commit];
  }
  return commits;
}

/** Returns whether the task has had this worktree before, in which case all in it is kept. */
async function checkOut(ctx: Context, job: JobRow, base: string): Promise<boolean> {
  const { repository } = ctx;
  const claims = await claimsOn(ctx.store, job.task_id);
  // A claim gets its baseline only once its worktree is whole.
  const isUsed = claims.some((claim) => claim.worktree === job.worktree && claim.baseline !== null);
  if (isUsed && existsSync(join(job.worktree, '.git'))) {
    await commitLeftovers(ctx, job);
    return true;
  }
  const aside = await vacate(repository, job.worktree);
  if (aside) ctx.warn(`What was in the broken worktree of ${job.task_id} is kept in ${aside}.`);
  const kept = isUsed && (await resolveCommit(repository.root, `refs/heads/${job.branch}`));
  await addWorktree(repository, job.worktree, { commit: kept || base, branch: job.branch });
  return isUsed;
}

/** A person may have edited the files since the last run, and a merge needs them committed. */
async function commitLeftovers(ctx: Context, job: JobRow): Promise<void> {
  const state = await readWorktreeState(job.worktree);
  const paths = Object.keys(state.dirty).filter((path) => !isLikelySecret(job.worktree, path));
  const message = `${job.task_id}: Save unfinished work`;
  const request = { base: state.commit, paths, message, time: await ctx.store.now() };
  const commit = paths.length > 0 ? await commitPaths(job.worktree, request) : state.commit;
  if (commit) await pointBranchAt(job, commit);
}

/** Conflicts are committed as they are, because a sandboxed agent can edit files but not `.git`. */
async function mergeAnyway(job: JobRow, commit: string): Promise<string[]> {
  const message = `${job.task_id}: Merge ${commit.slice(0, 12)}`;
  const conflicts = await merge(worktreeOf(job), commit, { message, fastForward: true });
  if (conflicts.length > 0) {
    await gitIn(worktreeOf(job), ['commit', '-qam', `${message}, with its conflicts unresolved`]);
  }
  return conflicts;
}
