import type { Context } from '../../engine/context.ts';
import { BatonError, refused } from '../../kernel/errors.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type { Baseline, TaskRow } from '../../store/schema/queue.ts';
import { openDecisions } from '../decisions/records.ts';
import { type Groundwork, type Held, layGroundwork, startClaim } from '../queue/claiming.ts';
import { findClaim, rememberClaim } from '../queue/claims.ts';
import { handBack } from '../queue/endings.ts';
import { notClaimed } from '../queue/ownership.ts';
import { readinessOf } from '../queue/readiness.ts';
import { isHeld } from '../queue/rules.ts';
import { lockTask } from '../queue/tasks.ts';
import { cannotBecome, requeueTask } from '../queue/transitions.ts';
import { describeWorker } from '../queue/workers.ts';
import { finishTask } from './finishing.ts';
import type { Report } from './report.ts';

/** For work that was done without a claim: it is claimed just long enough to be checked. */
export async function finishUnclaimed(ctx: Context, task: TaskRow, report: Report): Promise<Held> {
  const held = await claimForChecking(ctx, task);
  rememberClaim(ctx, held.claim);
  try {
    return await finishTask(ctx, held, report, { needsWord: false });
  } catch (error) {
    // Nobody asked to hold the task, so a refusal must not keep it from the workers.
    const released = await ctx.write(async (tx) => {
      const current = await lockTask(tx, task.id);
      const claim = await findClaim(tx, held.claim.id);
      if (claim?.state !== 'held') return current;
      return handBack(tx, { task: current, claim }, 'Its completion was refused.', null);
    });
    if (error instanceof BatonError) error.details.status = released.status;
    throw error;
  }
}

async function claimForChecking(ctx: Context, wanted: TaskRow): Promise<Held> {
  const groundwork = withUnknownStart(await layGroundwork(ctx));
  return ctx.write(async (tx) => {
    let task = await lockTask(tx, wanted.id);
    if (isHeld(task)) throw await notClaimed(tx, task);
    if (task.status === 'blocked' && (await openDecisions(tx, task.id)).length === 0) {
      task = await requeueTask(tx, task);
    }
    if (task.status !== 'queued') {
      throw cannotBecome(task, 'completed', 'A person can queue it again with `baton retry`.');
    }
    if (task.waits > 0) {
      const { reason } = (await readinessOf(tx, [task]))(task);
      throw refused('TASK_NOT_READY', `${task.id} ${reason}. Finish that first.`, {
        task_id: task.id,
      });
    }
    return startClaim(tx, task, await describeWorker(tx, { id: ctx.actor }, tx.now), groundwork);
  });
}

/** The work is already in the worktree, so what is there now says nothing of how the task began. */
function withUnknownStart(groundwork: Groundwork): Groundwork {
  const baseline = fromJson(groundwork.baseline);
  return {
    ...groundwork,
    isForChecking: true,
    baseline: baseline && toJson<Baseline>({ ...baseline, content: undefined }),
  };
}
