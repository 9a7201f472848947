import type { Context } from '../../engine/context.ts';
import { BatonError } from '../../kernel/errors.ts';
import { findHeld, type Held, lockHeld, spendAttempt, trySavingWork } from '../tasks/api.ts';
import { markDone } from './operations.ts';
import type { Report } from './report.ts';

export type LastWords = Pick<Report, 'notes' | 'explanation'>;

/**
 * Submits the work of an agent that has exited. Every refusal then costs an attempt: one that is free
 * for an agent which can correct its call would otherwise have it launched again without end. The
 * refusals that have settled their own cost stand, such as proof's, which is free only once.
 */
export async function submitForAgent(
  ctx: Context,
  { task, claim }: Held,
  said: LastWords,
): Promise<void> {
  try {
    await ctx.call(markDone, { task_id: task.id, claim_id: claim.id, ...said });
  } catch (error) {
    if (!(error instanceof BatonError) || error.kind !== 'refused') throw error;
    const isSettled = error.code === 'VERIFICATION_FAILED' || 'attempts_left' in error.details;
    if (isSettled || !(await findHeld(ctx, claim.id))) return;
    const work = await trySavingWork(ctx, task, claim);
    const problem = { code: error.code, message: error.message };
    await ctx.write(async (tx) => spendAttempt(tx, await lockHeld(tx, claim), { problem, work }));
  }
}
