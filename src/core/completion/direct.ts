import type { Context } from '../../engine/context.ts';
import { BatonError, refused } from '../../kernel/errors.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type { Baseline, TaskRow } from '../../store/schema/queue.ts';
import { openDecisions } from '../inbox/api.ts';
import { isHeld } from '../lifecycle.ts';
import {
  blockTask,
  type ClaimBaseline,
  cannotBecome,
  describeWorker,
  findClaim,
  handBack,
  lockTask,
  notClaimed,
  readClaimBaseline,
  readinessOf,
  rememberClaim,
  requeueTask,
  startClaim,
} from '../tasks/api.ts';
import { finishOnce } from './concluding.ts';
import type { Outcome } from './outcome.ts';
import type { Report } from './report.ts';

/** For work that was done without a claim: it is claimed just long enough to be checked. */
export async function finishUnclaimed(
  ctx: Context,
  task: TaskRow,
  report: Report,
): Promise<Outcome> {
  const { block, ...held } = await claimForChecking(ctx, task);
  rememberClaim(ctx, held.claim);
  try {
    return await finishOnce(ctx, held, report, { requiresSelfReport: false });
  } catch (error) {
    // Nobody asked to hold the task or to unblock it, so a refusal must leave it as it was.
    const released = await ctx.write(async (tx) => {
      let current = await lockTask(tx, task.id);
      const claim = await findClaim(tx, held.claim.id);
      if (claim?.state === 'held') {
        current = await handBack(tx, { task: current, claim }, 'Its completion was refused.', null);
      }
      return block && current.status === 'queued'
        ? blockTask(tx, current, block, new Map())
        : current;
    });
    if (error instanceof BatonError) error.details.status = released.status;
    throw error;
  }
}

/** `block` is why the task was blocked, if it was. */
async function claimForChecking(ctx: Context, wanted: TaskRow) {
  const claimBaseline = withUnknownStart(await readClaimBaseline(ctx));
  return ctx.write(async (tx) => {
    let task = await lockTask(tx, wanted.id);
    if (isHeld(task)) throw await notClaimed(tx, task);
    const problem = fromJson(task.problem) ?? { code: 'BLOCKED', message: 'No reason was given.' };
    const block = task.status === 'blocked' ? problem : undefined;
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
    const applicant = await describeWorker(tx, { id: ctx.actor }, tx.now);
    return { ...(await startClaim(tx, task, applicant, claimBaseline)), block };
  });
}

/** The work is already in the worktree, so what is there now says nothing of how the task began. */
function withUnknownStart(claimBaseline: ClaimBaseline): ClaimBaseline {
  const baseline = fromJson(claimBaseline.baseline);
  return {
    ...claimBaseline,
    isForChecking: true,
    baseline: baseline && toJson<Baseline>({ ...baseline, content: undefined, isAfterWork: true }),
  };
}
