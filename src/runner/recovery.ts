import { findClaim, releaseClaim } from '../core/tasks/api.ts';
import { adoptJob, isInThisClone } from '../delivery/landing/api.ts';
import type { Connection } from '../engine/connection.ts';
import type { Context } from '../engine/context.ts';
import { hasDied } from '../engine/leases.ts';
import { MINUTE } from '../kernel/clock.ts';
import type { JobRow } from '../store/schema/runner.ts';
import { closeJob } from './closing.ts';
import type { RunScope } from './scope.ts';

/** A living runner closes a job well within this time of its claim's end. */
const CLOSING_TIME = 5 * MINUTE;
const REASON = 'Its runner died.';

/**
 * Settles the running jobs of other runners that have died, at no cost to their tasks and without
 * waiting for their leases. Returns those whose runners are alive.
 */
export async function recoverJobs(connection: Connection, scope: RunScope, jobs: JobRow[]) {
  const alive: JobRow[] = [];
  for (const job of jobs) {
    await connection.withContext(async (ctx) => {
      if (!(await isAbandoned(ctx, job))) alive.push(job);
      else if (isInThisClone(ctx, job)) await adopt(ctx, scope, job);
      // Its work can be committed and pushed only from its own clone, when a runner starts there.
      else if (hasDied(ctx, job)) await releaseClaim(ctx, job.claim_id, REASON);
    });
  }
  return alive;
}

async function isAbandoned(ctx: Context, job: JobRow): Promise<boolean> {
  // In a container, a runner often gets the process id that its predecessor had.
  if (hasDied(ctx, job) || (isInThisClone(ctx, job) && job.pid === process.pid)) return true;
  const claim = await findClaim(ctx.store, job.claim_id);
  if (claim?.state === 'lapsed' && job.host !== ctx.workspace.host) return true;
  const now = await ctx.store.now();
  return now - (claim?.ended_at ?? now) > CLOSING_TIME;
}

async function adopt(ctx: Context, { board, branch }: RunScope, job: JobRow): Promise<void> {
  const adopted = await ctx.write((tx) => adoptJob(tx, job));
  if (!adopted) return;
  ctx.worktree = job.worktree;
  await closeJob(ctx, adopted, { reason: REASON, cause: 'died', remote: branch.remote });
  const message = 'recovered from a runner that died, with its work saved';
  board.report({ tone: 'notice', task_id: job.task_id, message });
}
