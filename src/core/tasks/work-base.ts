import type { Context } from '../../engine/context.ts';
import { findBase } from '../../repo/bases.ts';
import { git, isAncestor } from '../../repo/git.ts';
import { fromJson } from '../../store/json.ts';
import type { ClaimRow, TaskRow } from '../../store/schema/queue.ts';
import { claimsSinceRevert } from './claims.ts';
import { predecessorsOf } from './predecessors.ts';

/**
 * Where the task's work began. If the claim started on top of an earlier try's commits, that is where
 * the earlier try began. The runner starts every try from the integration branch.
 */
export async function startOfWork(ctx: Context, claim: ClaimRow, claimedAt: string | null) {
  if (claimedAt === null || claim.holder === 'runner') return claimedAt;
  for (const earlier of await claimsSinceRevert(ctx.preflight, claim.task_id)) {
    const work = earlier.id === claim.id ? null : fromJson(earlier.work);
    if (!work?.commit || !work.base || work.base === claimedAt) continue;
    const { root } = ctx.repository;
    const isOnTop = await isAncestor(root, claimedAt, work.commit);
    if (isOnTop && (await isAncestor(root, work.base, claimedAt))) return work.base;
  }
  return claimedAt;
}

export interface WorkTip {
  commit: string;
  /** The branch that the work is on, and the commit that it began at, where those are known. */
  branch: string | null;
  start: string | null;
}

/** The commit from which the work differs by the task's own change, and not by what it merged in. */
export async function baseOfWork(ctx: Context, task: TaskRow, claim: ClaimRow, tip: WorkTip) {
  const { root } = ctx.repository;
  const { commit, start } = tip;
  const predecessors = await predecessorsOf(ctx.store, task);
  const finished = predecessors.flatMap((done) => [done.result_commit, done.landed_commit]);
  const others = [start, ...finished, ...(await basesOfEarlierTries(ctx, claim))].filter(
    (other) => other !== null,
  );
  for (const ref of await sharedBranches(ctx, claim, tip.branch)) {
    // If a branch holds this very work, its commits cannot be told from the worker's.
    if (claim.holder === 'runner' || !(await isAncestor(root, commit, ref))) others.push(ref);
  }
  const base = (await findBase(root, commit, others)) ?? start;
  // A base that is a merge of Baton's own making is in no history that would keep it.
  if (base !== null && base !== start && !(await isAncestor(root, base, commit))) {
    await git(root, ['update-ref', `refs/baton/bases/${base.slice(0, 12)}`, base]);
  }
  return base;
}

/** A worker that merges an earlier try's saved work also gets whatever that try had started from. */
async function basesOfEarlierTries(ctx: Context, claim: ClaimRow): Promise<string[]> {
  if (claim.holder === 'runner') return [];
  const tries = await claimsSinceRevert(ctx.store, claim.task_id);
  return tries.flatMap(({ id, work }) => (id === claim.id ? [] : (fromJson(work)?.base ?? [])));
}

/** The default branch and the integration branch, here and on the remote, unless the work is on one. */
async function sharedBranches(ctx: Context, claim: ClaimRow, branch: string | null) {
  const { settings, defaultBranch } = await ctx.workspace.settingsInForce();
  const jobs = ctx.store.db.selectFrom('jobs').select('target').where('claim_id', '=', claim.id);
  const target = (await jobs.executeTakeFirst())?.target ?? settings.runner.into;
  const places = ['refs/heads', `refs/remotes/${settings.remote ?? 'origin'}`];
  const names = [defaultBranch.name, target].filter((name) => name !== branch);
  if (names.length === 0) return [];
  const patterns = names.flatMap((name) => places.map((place) => `${place}/${name}`));
  const refs = await git(ctx.repository.root, ['for-each-ref', '--format=%(refname)', ...patterns]);
  return refs.split('\n').filter((ref) => patterns.includes(ref));
}
