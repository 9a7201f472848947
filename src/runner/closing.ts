import { endSession } from '../agents/sessions/api.ts';
import { findClaim, reachableWorktree, releaseClaim, requireTask } from '../core/tasks/api.ts';
import { differenceFrom, patchJob, type Remote } from '../delivery/landing/api.ts';
import type { Context } from '../engine/context.ts';
import { listSome } from '../kernel/text.ts';
import { git, splitEntries } from '../repo/git.ts';
import { OWN_PATHS } from '../repo/own-files.ts';
import { commitPaths, isLikelySecret } from '../repo/snapshots.ts';
import { fromJson } from '../store/json.ts';
import type { ClaimRow } from '../store/schema/queue.ts';
import type { JobRow } from '../store/schema/runner.ts';
import { removeByProducts } from './by-products.ts';
import { pointBranchAt } from './task-worktree.ts';

/** The dashboard and the status file are left out: every branch would change the same lines. */
const JOURNAL = [OWN_PATHS.sessionLogs, OWN_PATHS.branchHandoffs, OWN_PATHS.memories];

export interface Closing {
  /** For the task's history, if it has to be handed back. */
  reason: string;
  cause: 'disconnected' | 'died';
  remote: Remote | undefined;
}

/**
 * The end of every job, however it went and even if its runner died: the claim is over, the session
 * has its log, and the task's branch holds both the work and the log.
 */
export async function closeJob(ctx: Context, job: JobRow, { reason, cause, remote }: Closing) {
  await releaseClaim(ctx, job.claim_id, reason);
  const claim = await findClaim(ctx.store, job.claim_id);
  if (claim) {
    await ctx.attempt('Ending the session', () => endSession(ctx, claim.session_id, { cause }));
  }
  const sealed =
    claim && (await ctx.attempt(`Committing ${job.task_id}`, () => seal(ctx, job, claim)));
  if (sealed && remote) {
    await ctx.attempt(`Pushing ${job.task_id}`, () => publish(ctx, job, sealed, remote));
  }
  await ctx.write(async (tx) => {
    const task = await requireTask(tx, job.task_id);
    const isResult = task.status === 'complete' && task.claim_id === job.claim_id;
    const hasWork = isResult && (sealed?.commit ?? task.result_commit) !== null;
    const state = hasWork ? 'delivered' : 'closed';
    await patchJob(tx, job, { state, sealed_commit: sealed?.commit ?? null });
  });
}

interface Sealed {
  commit: string;
  base: string;
}

async function seal(ctx: Context, job: JobRow, claim: ClaimRow): Promise<Sealed | undefined> {
  const worktree = reachableWorktree(ctx, claim);
  const baseline = fromJson(claim.baseline);
  if (worktree === null || !baseline?.commit) return undefined;
  const { commit: base, dirty: madeBySetup } = baseline;
  const work = fromJson(claim.work)?.commit ?? (await git(worktree, ['rev-parse', 'HEAD']));
  const listing = ['ls-files', '-z', '--others', '--modified', '--exclude-standard', '--'];
  const written = splitEntries(await git(worktree, [...listing, ...JOURNAL]));
  const paths = written.filter((path) => !isLikelySecret(worktree, path));
  const message = `${job.task_id}: Add the session log`;
  const request = { base: work, paths, message, time: await ctx.store.now() };
  const commit = paths.length > 0 ? await commitPaths(worktree, request) : work;
  await pointBranchAt(job, commit);
  await removeByProducts(worktree, madeBySetup);
  return commit === base ? undefined : { commit, base };
}

async function publish(ctx: Context, job: JobRow, { commit, base }: Sealed, remote: Remote) {
  const { credentials } = await differenceFrom(job.worktree, base);
  if (credentials.length === 0) await remote.publishJob(job, commit);
  else ctx.warn(`${job.task_id} was not pushed: ${listSome(credentials)} may hold credentials.`);
}
