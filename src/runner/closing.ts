import { endSession } from '../agents/sessions/api.ts';
import { worktreePoolOf } from '../core/checks/api.ts';
import { isHandedIn } from '../core/lifecycle.ts';
import {
  allowsCredentials,
  findClaim,
  reachableWorktree,
  releaseClaim,
  requireTask,
} from '../core/tasks/api.ts';
import { patchJob, type Remote } from '../delivery/landing/api.ts';
import type { Context } from '../engine/context.ts';
import { isDraft } from '../kernel/files.ts';
import { listSome } from '../kernel/text.ts';
import { git } from '../repo/git.ts';
import { inspectHistory } from '../repo/obstacles.ts';
import { OWN_PATHS } from '../repo/own-files.ts';
import { commitTree, isLikelySecret, type TreeChange, writeTree } from '../repo/snapshots.ts';
import { uncommittedIn } from '../repo/worktree-state.ts';
import { fromJson } from '../store/json.ts';
import type { ClaimRow } from '../store/schema/queue.ts';
import type { JobRow } from '../store/schema/runner.ts';
import { moveByProducts } from './by-products.ts';
import { pointBranchAt, restoreGitLink } from './task-branch.ts';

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
  await ctx.attempt(`Tidying ${job.worktree}`, async () => {
    restoreGitLink(ctx, job);
    await moveByProducts(ctx, job);
  });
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
  if (sealed) await ctx.attempt(`Removing ${job.worktree}`, () => passOnWorktree(ctx, job, sealed));
  await ctx.write(async (tx) => {
    const task = await requireTask(tx, job.task_id);
    const isResult = isHandedIn(task) && task.claim_id === job.claim_id;
    const hasWork = isResult && (sealed?.commit ?? task.result_commit) !== null;
    const state = hasWork ? 'delivered' : 'closed';
    await patchJob(tx, job, { state, sealed_commit: sealed?.commit ?? job.sealed_commit });
  });
}

/** Complete work lands from its branch, so the next task need not wait for its worktree's files. */
async function passOnWorktree(ctx: Context, job: JobRow, sealed: Sealed): Promise<void> {
  const { status, claim_id } = await requireTask(ctx.store, job.task_id);
  if (status !== 'complete' || claim_id !== job.claim_id) return;
  // If the runner dies after this, the next finds no worktree from which to learn the commit.
  await ctx.write((tx) => patchJob(tx, job, { sealed_commit: sealed.commit }));
  await worktreePoolOf(ctx)?.recycle(job.worktree);
}

interface Sealed {
  commit: string;
  base: string;
}

async function seal(ctx: Context, job: JobRow, claim: ClaimRow): Promise<Sealed | undefined> {
  const worktree = reachableWorktree(ctx, claim);
  const baseline = fromJson(claim.baseline);
  if (worktree === null || !baseline?.commit) return undefined;
  const base = baseline.commit;
  const work = fromJson(claim.work)?.commit ?? (await git(worktree, ['rev-parse', 'HEAD']));
  const written = await journalBeyond(worktree, work);
  const message = `${job.task_id}: Add the session log`;
  const request = { parents: [work], message, time: claim.ended_at ?? claim.started_at };
  const commit =
    written.length > 0
      ? await commitTree(worktree, await writeTree(worktree, work, written), request)
      : work;
  await pointBranchAt(job, commit);
  return commit === base ? undefined : { commit, base };
}

/** Compared with the commit and not only with the index, which a runner that died may have moved on. */
async function journalBeyond(worktree: string, commit: string): Promise<TreeChange[]> {
  return (await uncommittedIn(worktree, JOURNAL, commit))
    .filter((path) => !isDraft(path) && !isLikelySecret(worktree, path))
    .map((path) => ({ path, onDisk: 'written' }));
}

async function publish(ctx: Context, job: JobRow, sealed: Sealed, remote: Remote) {
  const isWaived = allowsCredentials(await requireTask(ctx.store, job.task_id));
  const obstacles = await inspectHistory(job.worktree, sealed);
  const parts = obstacles
    .filter(({ kind }) => kind === 'huge' || !isWaived)
    .map(({ part }) => part);
  if (parts.length === 0) await remote.publishJob(job, sealed.commit);
  else
    ctx.warn(
      `${job.task_id} was not pushed: ${listSome(parts)} may hold credentials, or be too large.`,
    );
}
