import type { Context } from '../../engine/context.ts';
import type { Held } from './claiming.ts';
import { findClaim } from './claims.ts';
import { type Failure, failRun, handBack } from './endings.ts';
import { lockHeld, restoreClaim } from './ownership.ts';
import { lockTask, requireTask } from './tasks.ts';
import { trySavingWork } from './work.ts';

// The ways in which a claim is given up from outside a transaction. Each saves the work first.

/** For a worker that has gone away. Checks that are running belong to a process that will settle them. */
export async function handBackUnlessVerifying(
  ctx: Context,
  claimId: string,
  reason: string,
): Promise<void> {
  const known = await findClaim(ctx.store, claimId);
  if (known?.state !== 'held') return;
  const work = await trySavingWork(ctx, await requireTask(ctx.store, known.task_id), known);
  await ctx.write(async (tx) => {
    const task = await lockTask(tx, known.task_id);
    const claim = await findClaim(tx, claimId);
    if (claim?.state !== 'held' || task.status === 'verifying') return;
    await handBack(tx, { task, claim }, reason, work);
  });
}

/**
 * Saves the claim's work and returns its task to the queue. A claim that had lapsed is restored
 * first, so that the lapse costs nothing. Does nothing if the task has since gone to another claim.
 */
export async function releaseClaim(ctx: Context, claimId: string, reason: string): Promise<void> {
  const claim = await findClaim(ctx.store, claimId);
  if (claim?.state !== 'held' && claim?.state !== 'lapsed') return;
  const work = await trySavingWork(ctx, await requireTask(ctx.store, claim.task_id), claim);
  await ctx.write(async (tx) => {
    const current = await findClaim(tx, claimId);
    const held = current?.state === 'handed_back' ? undefined : await restoreClaim(tx, claim);
    if (held) await handBack(tx, held, reason, work);
  });
}

/** Ends the claim's run as failed, on the word of its worker or of whoever launched that. */
export async function reportFailure(
  ctx: Context,
  { task, claim }: Held,
  failure: Pick<Failure, 'problem' | 'notes' | 'usage'>,
): Promise<Held> {
  const work = await trySavingWork(ctx, task, claim);
  return ctx.write(async (tx) => {
    const failed = await failRun(tx, await lockHeld(tx, claim), {
      ...failure,
      cause: 'reported',
      work,
    });
    return { task: failed, claim: (await findClaim(tx, claim.id)) ?? claim };
  });
}
