import { existsSync } from 'node:fs';
import { type SqlBool, sql } from 'kysely';
import type { Context } from '../../engine/context.ts';
import { unique } from '../../kernel/collections.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import type { Settings } from '../../kernel/settings/index.ts';
import { git, isAncestor } from '../../repo/git.ts';
import { commitPaths, isLikelySecret, takeSnapshot } from '../../repo/snapshots.ts';
import {
  authoredIn,
  changedBetween,
  readWorktreeState,
  type WorktreeState,
} from '../../repo/worktree-state.ts';
import { fromJson, type Json, toJson } from '../../store/json.ts';
import type { Baseline, ClaimRow, SavedWork, TaskRow } from '../../store/schema/queue.ts';
import { predecessorsOf } from './predecessors.ts';

/** How many earlier claims in a checkout are searched for the author of an uncommitted file. */
const EARLIER_CLAIMS = 50;

export async function readBaseline(worktree: string, settings: Settings): Promise<Json<Baseline>> {
  const state = await readWorktreeState(worktree);
  // A snapshot costs several git processes, and is needed only to look up earlier check results.
  const hasChecks = Object.keys(settings.checks).length > 0;
  const snapshot = hasChecks ? await takeSnapshot(worktree, state) : undefined;
  return toJson({ ...state, content: snapshot?.content });
}

export function workRef(claim: ClaimRow): string {
  return `refs/baton/work/${claim.id}`;
}

/** The claim's worktree, if it is on this machine and still there. */
export function reachableWorktree(ctx: Context, claim: ClaimRow): string | null {
  const isHere = claim.worktree !== null && claim.host === ctx.workspace.host;
  return isHere && existsSync(`${claim.worktree}/.git`) ? claim.worktree : null;
}

/**
 * Commits what the claim has changed under `refs/baton/`, touching no branch, index or file. Returns
 * null if nothing changed, or if the worktree is out of reach.
 */
export async function saveWork(ctx: Context, task: TaskRow, claim: ClaimRow) {
  const worktree = reachableWorktree(ctx, claim);
  const baseline = fromJson(claim.baseline);
  if (worktree === null || baseline === null) return null;
  const state = await readWorktreeState(worktree);
  const changed = await changedBetween(worktree, baseline, state);
  const earlier = await earlierWorkIn(ctx, claim, baseline);
  // Files that an earlier run of this task left uncommitted are part of this run's result too.
  const inherited = earlier.filter((work) => work.taskId === task.id).flatMap((work) => work.paths);
  if (changed.length + inherited.length === 0) return null;
  const own = await withoutMergedIn(ctx, task, { worktree, baseline, state }, changed);
  const files = unique([...own, ...inherited]).sort();

  const byAgents = new Set(earlier.flatMap((work) => work.paths));
  const isUsers = (path: string) => Object.hasOwn(baseline.dirty, path) && !byAgents.has(path);
  const uncommitted = files.filter((path) => Object.hasOwn(state.dirty, path));
  const leftOut = new Set(
    uncommitted.filter((path) => isUsers(path) || isLikelySecret(worktree, path)),
  );
  const paths = uncommitted.filter((path) => !leftOut.has(path));

  const commit = await commitWork(worktree, { task, claim, state, baseline, paths });
  const ref = commit && workRef(claim);
  if (ref && commit) await git(worktree, ['update-ref', ref, commit]);
  const work: SavedWork = {
    commit,
    base: baseline.commit,
    ref,
    branch: state.branch,
    files,
    left_out: [...leftOut],
    fingerprints: Object.fromEntries(paths.map((path) => [path, state.dirty[path] ?? ''])),
  };
  return work;
}

/** For a claim that ends whether or not its work can be saved. */
export async function trySavingWork(ctx: Context, task: TaskRow, claim: ClaimRow) {
  const work = await ctx.attempt(`Saving the work on ${task.id}`, () => saveWork(ctx, task, claim));
  return work ?? null;
}

/** What the worker only merged in, from a prerequisite or the default branch, is not its change. */
async function withoutMergedIn(
  ctx: Context,
  task: TaskRow,
  { worktree, baseline, state }: { worktree: string; baseline: Baseline; state: WorktreeState },
  changed: string[],
): Promise<string[]> {
  const { commit } = state;
  if (commit === null || baseline.commit === null || commit === baseline.commit) return changed;
  const predecessors = await predecessorsOf(ctx.store, task);
  const others = predecessors.flatMap((done) => [done.result_commit, done.landed_commit]);
  const { name, ref } = (await ctx.workspace.settingsInForce()).defaultBranch;
  // If the default branch holds this very work, its commits cannot be told from the worker's.
  if (ref && name !== state.branch && !(await isAncestor(worktree, commit, ref))) others.push(ref);
  const tips = others.filter((tip) => tip !== null);
  if (tips.length === 0) return changed;
  const authored = new Set(await authoredIn(worktree, commit, [baseline.commit, ...tips]));
  return changed.filter((path) => authored.has(path) || Object.hasOwn(state.dirty, path));
}

async function commitWork(
  worktree: string,
  work: {
    task: TaskRow;
    claim: ClaimRow;
    state: WorktreeState;
    baseline: Baseline;
    paths: string[];
  },
): Promise<string | null> {
  const { task, claim, state, baseline, paths } = work;
  if (paths.length === 0) return state.commit === baseline.commit ? null : state.commit;
  const message = maskSecrets(`${task.id}: ${task.title}\n\nWork by ${claim.worker_id}.\n`);
  return commitPaths(worktree, { base: state.commit, paths, message, time: claim.started_at });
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
