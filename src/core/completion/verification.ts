import type { Context, Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import type { Judgement } from '../../engine/feature.ts';
import { within } from '../../kernel/clock.ts';
import { toBatonError } from '../../kernel/errors.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type {
  CheckResult,
  CheckRunRow,
  ClaimRow,
  TaskProblem,
  TaskRow,
} from '../../store/schema/queue.ts';
import {
  awaitRun,
  checksInterrupted,
  closeRun,
  executeRun,
  isUnfinished,
  latestRunOf,
  markCollected,
  openRun,
  type RunOutcome,
  recordRefusal,
} from '../checks/api.ts';
import {
  byHolder,
  findClaim,
  type Held,
  lockHeld,
  moveTask,
  patchClaim,
  recordSubmission,
  requireTask,
} from '../tasks/api.ts';
import type { Offer } from './acceptance.ts';
import { CheckEdits } from './check-edits.ts';
import { disputesAcceptanceTest } from './disputes.ts';
import { applyJudgement, checkElsewhere, judgeOffer } from './judging.ts';
import { refusalError, refuseWork } from './refusal.ts';
import { type CheckPlan, evidenceOfSelfReport } from './report.ts';

const PURPOSE = 'completion';

export interface Verification {
  task: TaskRow;
  /** Where the checks run. */
  worktree: string;
  /** Whether that is a checkout that Baton made of a commit, as against the worker's own. */
  isOwnCheckout: boolean;
  /** Makes that worktree ready. It may be slow, so it counts as part of the run. */
  prepare?: (() => Promise<void>) | undefined;
  /** Receives the run's work, which may outlast the call. */
  running: Promise<void>[];
  plan: CheckPlan;
  offer: Offer;
  /** Saves the worktree's files as they are now. A commit from another machine cannot be amended. */
  offerAgain?: (() => Promise<Offer>) | undefined;
}

/** Starts the checks, and waits for their verdict for as long as the caller can. */
export async function verify(ctx: Context, verification: Verification): Promise<Held> {
  const { worktree, offer } = verification;
  const { run, isNew } = await ctx.write(async (tx) => {
    const { task, claim } = await lockHeld(tx, offer.claim);
    const going = task.status === 'verifying' && (await latestRunOf(tx, { taskId: task.id }));
    if (going) return { run: going, isNew: false };
    if (offer.submission) await recordSubmission(tx, offer.submission);
    const opened = await openRun(tx, { purpose: PURPOSE, worktree, task, claim });
    const verifying = await moveTask(tx, task.id, 'start_checks', { by: claim });
    const data = { claim_id: claim.id, check_run_id: opened.id };
    await tx.emit({ type: 'task.verifying', task: verifying, ...byHolder(claim), data });
    return { run: opened, isNew: true };
  });

  const deadline = performance.now() + ctx.caller.maxWaitMs;
  if (isNew) {
    const judging = ctx.caller.track(runAndRecordVerdict(ctx, run, verification));
    verification.running.push(judging);
    await within(ctx.caller.maxWaitMs, judging);
  }
  const held = await deliverVerdict(ctx, await awaitRun(ctx, run, deadline), offer.claim);
  if (!held) throw checksInterrupted();
  return held;
}

/** What became of checks that an earlier call left running. Undefined if there are none to hear of. */
export async function collectVerdict(ctx: Context, claim: ClaimRow): Promise<Held | undefined> {
  if (claim.checks === '[]') return undefined;
  const run = await latestRunOf(ctx.store, { taskId: claim.task_id });
  if (run?.claim_id !== claim.id || run.purpose !== PURPOSE || run.collected) return undefined;
  return deliverVerdict(
    ctx,
    await awaitRun(ctx, run, performance.now() + ctx.caller.maxWaitMs),
    claim,
  );
}

async function deliverVerdict(ctx: Context, run: CheckRunRow, known: ClaimRow) {
  const refusal = fromJson(run.refusal);
  if (refusal) {
    await markCollected(ctx, run);
    throw refusalError(refusal);
  }
  const claim = (await findClaim(ctx.store, known.id)) ?? known;
  const task = await requireTask(ctx.store, claim.task_id);
  const isPending = isUnfinished(run) && claim.state === 'held';
  return isPending || claim.state === 'completed' ? { task, claim } : undefined;
}

/** Runs the checks and records the verdict. Nobody may be waiting by then, so it never rejects. */
async function runAndRecordVerdict(
  ctx: Context,
  run: CheckRunRow,
  verification: Verification,
): Promise<void> {
  let outcome: RunOutcome = { state: 'interrupted' };
  try {
    const { task, plan, prepare, isOwnCheckout } = verification;
    const { checks } = plan;
    const edits = new CheckEdits(ctx, verification);
    let judgement: Judgement = {};
    const afterChecks = async (results: CheckResult[], signal: AbortSignal) => {
      const hasPassed = results.every(({ passed }) => passed);
      if (!hasPassed && !(await disputesAcceptanceTest(ctx.store, edits.offer, results))) return;
      judgement =
        edits.refusal ?? (await judgeOffer(ctx, edits.offer, { task, checks, results, signal }));
    };
    outcome = await executeRun(ctx, run, {
      checks,
      reuse: true,
      isOwnCheckout,
      prepare,

      elsewhere: (signal) => checkElsewhere(ctx, edits.offer, { task, checks, signal }),
      afterEdits: (files) => edits.takeIn(files),
      afterChecks,
    });
    const judged = { ...verification, offer: edits.offer };
    await ctx.write((tx) => recordVerdict(tx, run, outcome, judged, judgement));
  } catch (cause) {
    // The checks' result stands even so, and a pass is reused when the call is corrected.
    const refusal = toJson<TaskProblem>(toBatonError(cause).toJSON().error);
    await ctx.attempt('Recording the checks', () =>
      ctx.write((tx) => closeRun(tx, run.id, { ...outcome, refusal })),
    );
  }
}

async function recordVerdict(
  tx: Tx,
  run: CheckRunRow,
  outcome: RunOutcome,
  verification: Verification,
  judgement: Judgement,
) {
  const { plan, offer } = verification;
  const closed = await closeRun(tx, run.id, outcome);
  const isDisputed = closed?.state === 'failed' && judgement.hold !== undefined;
  if (closed?.state === 'passed' || isDisputed) {
    const ofPass = plan.waived.length === 0 ? 'verified' : evidenceOfSelfReport(offer.report);
    const evidence = isDisputed ? 'none' : ofPass;
    const settled = await applyJudgement(tx, offer, evidence, judgement);
    if ('refusal' in settled) await recordRefusal(tx, closed, settled.refusal);
  } else if (closed?.state === 'failed') {
    await recordRefusal(tx, closed, await refuseWork(tx, closed, offer));
  }
}

/**
 * Returns a task from `verifying` to its worker when its checks end, even if their process died.
 * The verdict is applied separately.
 */
export async function leaveVerifying(tx: Tx, { task, data }: DomainEvent<'checks.finished'>) {
  if (data.purpose !== PURPOSE || task?.status !== 'verifying') return;
  const going = await latestRunOf(tx, { taskId: task.id });
  if (going && isUnfinished(going)) return;
  await moveTask(tx, task.id, 'end_checks', { by: 'baton' });
  const claim = data.state === 'interrupted' ? undefined : await findClaim(tx, task.claim_id);
  if (claim) await patchClaim(tx, claim, { expires_at: tx.now + claim.lease, active_at: tx.now });
}
