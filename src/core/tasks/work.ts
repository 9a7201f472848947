import { type SqlBool, sql } from 'kysely';
import type { Context } from '../../engine/context.ts';
import { unique } from '../../kernel/collections.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import type { Settings } from '../../kernel/settings/index.ts';
import { captureChanges } from '../../repo/capturing.ts';
import { git } from '../../repo/git.ts';
import { isCheckoutOf, mergeHeadsOf } from '../../repo/git-folder.ts';
import type { Obstacle } from '../../repo/obstacles.ts';
import { ownChanges } from '../../repo/own-files.ts';
import { listChanges } from '../../repo/patches.ts';
import { keepAbandonedCommits, stashesMadeIn } from '../../repo/set-aside.ts';
import { takeSnapshot } from '../../repo/snapshots.ts';
import { fingerprint, readStatus, type WorktreeStatus } from '../../repo/worktree-state.ts';
import { fromJson, type Json, toJson } from '../../store/json.ts';
import type { Baseline, ClaimRow, SavedWork, TaskRow } from '../../store/schema/queue.ts';
import { baseOfWork, startOfWork } from './work-base.ts';

/** How many earlier claims in a checkout are searched for the author of an uncommitted file. */
const EARLIER_CLAIMS = 50;

/** What a person waives, as if it were a check, to say that a task's apparent credentials are none. */
export const CREDENTIALS_WAIVER = 'credentials';

const NOTHING_SET_ASIDE = { abandoned: [], stashes: [] };

export function allowsCredentials(task: TaskRow): boolean {
  return fromJson(task.waivers).some(({ check }) => check === CREDENTIALS_WAIVER);
}

export async function readBaseline(worktree: string, settings: Settings): Promise<Json<Baseline>> {
  const status = await readStatus(worktree);
  // A snapshot costs several git processes, and is needed only to look up earlier check results.
  const hasChecks = Object.keys(settings.checks).length > 0;
  const snapshot = hasChecks ? await takeSnapshot(worktree, status) : undefined;
  return toJson({ ...status.state, content: snapshot?.content });
}

export const WORK_REFS = 'refs/baton/work/';

export function workRef(claim: ClaimRow): string {
  return WORK_REFS + claim.id;
}

/** The claim's worktree, if it is on this machine and still a checkout of this repository. */
export function reachableWorktree(ctx: Context, { worktree, host }: ClaimRow): string | null {
  const isHere = worktree !== null && host === ctx.workspace.host;
  return isHere && isCheckoutOf(ctx.repository.commonDir, worktree) ? worktree : null;
}

/** Work as it has just been saved, with the parts that had to stay behind in the worktree. */
export interface CapturedWork {
  work: SavedWork | null;
  obstacles: Obstacle[];
  /** What it was saved from, unless other agents work in the same checkout. */
  status?: WorktreeStatus | undefined;
}

const passedOn = new Map<string, WorktreeStatus>();

/**
 * For a caller that has just read the status of a claim's worktree, in which nothing is running. The
 * first saving during `work` goes by that status, and does not look at every file again.
 */
export async function passingOnStatus<T>(
  claim: ClaimRow,
  status: WorktreeStatus | undefined,
  work: () => Promise<T>,
): Promise<T> {
  if (status) passedOn.set(claim.id, status);
  try {
    return await work();
  } finally {
    passedOn.delete(claim.id);
  }
}

async function statusOf(claim: ClaimRow, worktree: string): Promise<WorktreeStatus> {
  const known = passedOn.get(claim.id);
  passedOn.delete(claim.id);
  // In a shared checkout, a file that appears during one agent's checks may be another agent's work.
  if (claim.shared_checkout) return readStatus(worktree, { withByProducts: true });
  return known ?? readStatus(worktree);
}

/**
 * Commits the task's change under `refs/baton/`, touching no branch, index or file. The work is null
 * if nothing changed, or if the worktree is out of reach.
 */
export function saveWork(ctx: Context, task: TaskRow, claim: ClaimRow): Promise<CapturedWork> {
  return captureWork(ctx, task, claim, { isKept: true });
}

/** The commit that saving would make just now. No ref points at it, so git will collect it. */
export async function previewWork(ctx: Context, task: TaskRow, claim: ClaimRow) {
  return (await captureWork(ctx, task, claim, { isKept: false })).work;
}

async function captureWork(
  ctx: Context,
  task: TaskRow,
  claim: ClaimRow,
  { isKept }: { isKept: boolean },
): Promise<CapturedWork> {
  const worktree = reachableWorktree(ctx, claim);
  const baseline = fromJson(claim.baseline);
  if (worktree === null || baseline === null) return { work: null, obstacles: [] };
  const status = await statusOf(claim, worktree);
  const { state } = status;
  const { changes, entangled, usersFiles } = await sortChanges(ctx, claim, baseline, status);
  const {
    commit: tip,
    leftOut,
    obstacles,
  } = await captureChanges(worktree, status, {
    changes,
    message: maskSecrets(`${task.id}: ${task.title}\n\nWork by ${claim.worker_id}.\n`),
    time: claim.started_at,
    allowsCredentials: allowsCredentials(task),
  });

  const start = await startOfWork(ctx, claim, baseline.commit);
  const isPlain = state.commit === start && mergeHeadsOf(worktree).length === 0;
  const base =
    tip === null || isPlain
      ? start
      : await baseOfWork(ctx, task, claim, { commit: tip, branch: state.branch, start });
  const committed =
    tip === null || tip === base ? [] : await filesOf(worktree, usersFiles, base, tip);
  const commit = tip === start || (isPlain && committed.length === 0) ? null : tip;
  const unsaved = [...entangled, ...leftOut, ...obstacles.map(({ part }) => part)].sort();
  const { abandoned, stashes } = isKept
    ? await workSetAside(worktree, claim, baseline, tip)
    : NOTHING_SET_ASIDE;
  obstacles.push(...stashes.map((part) => ({ kind: 'stash' as const, part })));
  const setAside = [...abandoned, ...stashes];
  const found = { obstacles, status: claim.shared_checkout ? undefined : status };
  if (commit === null && unsaved.length + setAside.length === 0) return { work: null, ...found };

  const ref = isKept && commit ? workRef(claim) : null;
  if (ref && commit) await git(worktree, ['update-ref', ref, commit]);
  const work: SavedWork = {
    commit,
    base,
    ref,
    branch: state.branch,
    files: unique([...committed, ...unsaved]).sort(),
    left_out: unique(unsaved),
    entangled,
    set_aside: setAside,
    by_products: claim.holder === 'runner' ? [] : Object.keys(status.byProducts).slice(0, 20),
    fingerprints: Object.fromEntries(changes.map(({ path }) => [path, state.dirty[path] ?? ''])),
  };
  return { work, ...found };
}

/** For a claim that ends whether or not its work can be saved. */
export async function trySavingWork(ctx: Context, task: TaskRow, claim: ClaimRow) {
  const saved = await ctx.attempt(`Saving the work on ${task.id}`, () =>
    saveWork(ctx, task, claim),
  );
  return saved?.work ?? null;
}

/** The uncommitted changes that are this task's, and the files that hold the user's edits as well. */
async function sortChanges(
  ctx: Context,
  claim: ClaimRow,
  baseline: Baseline,
  status: WorktreeStatus,
) {
  const earlier = await earlierWorkIn(ctx, claim, baseline);
  const byAgents = new Set(earlier.flatMap(({ paths }) => paths));
  // Files that an earlier run of this task left uncommitted are part of this run's result too.
  const inherited = new Set(
    earlier.flatMap(({ taskId, paths }) => (taskId === claim.task_id ? paths : [])),
  );
  const touched = status.changes.filter(
    ({ path }) => inherited.has(path) || status.state.dirty[path] !== baseline.dirty[path],
  );
  const isUsers = (path: string) => Object.hasOwn(baseline.dirty, path) && !byAgents.has(path);
  return {
    changes: touched.filter(({ path }) => !isUsers(path)),
    entangled: touched.map(({ path }) => path).filter(isUsers),
    usersFiles: new Map(Object.entries(baseline.dirty).filter(([path]) => !inherited.has(path))),
  };
}

/** Neither Baton's files nor the user's become the task's by being committed along with it. */
async function filesOf(
  worktree: string,
  usersFiles: Map<string, string>,
  base: string | null,
  commit: string,
) {
  const paths = (await listChanges(worktree, { from: base, to: commit })).map(({ path }) => path);
  const own = await ownChanges(worktree, paths, base);
  const isAsClaimed = (path: string) =>
    usersFiles.has(path) && usersFiles.get(path) === fingerprint(worktree, path);
  return paths.filter((path) => !own.has(path) && !isAsClaimed(path));
}

/** The runner resets its worktree's branch and deletes the worktree, so it must keep what they held. */
async function workSetAside(
  worktree: string,
  claim: ClaimRow,
  baseline: Baseline,
  tip: string | null,
) {
  const { branch, commit } = baseline;
  if (claim.holder !== 'runner' || branch === null) return NOTHING_SET_ASIDE;
  const kept = [tip, commit].filter((one) => one !== null);
  const [abandoned, stashes] = await Promise.all([
    keepAbandonedCommits(worktree, branch, kept),
    stashesMadeIn(worktree, branch),
  ]);
  return { abandoned, stashes };
}

/** Which of the files that were uncommitted at the claim had been left there by earlier claims. */
async function earlierWorkIn(ctx: Context, claim: ClaimRow, baseline: Baseline) {
  if (Object.keys(baseline.dirty).length === 0) return [];
  const claims = await ctx.store.db
    .selectFrom('claims')
    .select(['task_id', 'work'])
    .where(sql<SqlBool>`work is not null`)
    .where('worktree', '=', claim.worktree)
    .where('ended_at', '<=', claim.started_at)
    .orderBy('ended_at', 'desc')
    .limit(EARLIER_CLAIMS)
    .execute();
  return claims.map(({ task_id, work }) => {
    const prints = Object.entries(fromJson(work)?.fingerprints ?? {});
    const untouched = prints.filter(([path, print]) => baseline.dirty[path] === print);
    return { taskId: task_id, paths: untouched.map(([path]) => path) };
  });
}
