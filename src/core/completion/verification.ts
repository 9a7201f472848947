import type { Context, Tx } from '../../engine/context.ts';
import type { Judgement } from '../../engine/feature.ts';
import { within } from '../../kernel/clock.ts';
import { toBatonError } from '../../kernel/errors.ts';
import type { WorktreeStatus } from '../../repo/worktree-state.ts';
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
  findRun,
  isUnfinished,
  latestRunOf,
  markCollected,
  openRun,
  type RunOutcome,
  recordRefusal,
  selectRun,
} from '../checks/api.ts';
import {
  byHolder,
  completionLookups,
  findClaim,
  findSubmission,
  lockHeld,
  lockLookups,
  lockTask,
  moveTask,
  requireTask,
  selectClaim,
  selectSubmission,
  selectTask,
  storeSubmission,
} from '../tasks/api.ts';
import type { Offer } from './acceptance.ts';
import { CheckEdits } from './check-edits.ts';
import { disputesAcceptanceTest } from './disputes.ts';
import { applyJudgement, checkElsewhere, judgeOffer } from './judging.ts';
import type { Outcome } from './outcome.ts';
import { problemFrom, refusalError, refuseWork } from './refusal.ts';
import { type CheckPlan, evidenceOfSelfReport } from './report.ts';
import { PURPOSE, returnToWorker } from './returning.ts';

export interface Verification {
  task: TaskRow;
  /** Where the checks run. */
  worktree: string;
  /** Its status, if that was read a moment ago to save the work. */
  status?: WorktreeStatus | undefined;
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
export async function verify(ctx: Context, verification: Verification): Promise<Outcome> {
  const { worktree, offer } = verification;
  const start = (tx: Tx) => startChecks(tx, offer, worktree);
  const { run, isNew } = await ctx.write(start, 'exclusive', lockLookups(offer.claim));

  const deadline = performance.now() + ctx.caller.maxWaitMs;
  if (isNew) {
    const judging = ctx.caller.track(runAndRecordVerdict(ctx, run, verification));
    verification.running.push(judging);
    await within(ctx.caller.maxWaitMs, judging);
  }
  const outcome = await deliverVerdict(ctx, run, offer, deadline);
  if (!outcome) throw checksInterrupted();
  return outcome;
}

async function startChecks(tx: Tx, offer: Offer, worktree: string) {
  const { task, claim } = await lockHeld(tx, offer.claim);
  const going = task.status === 'verifying' && (await latestRunOf(tx, { taskId: task.id }));
  if (going) return { run: going, isNew: false };
  if (offer.submission) await storeSubmission(tx, offer.submission);
  const run = await openRun(tx, { purpose: PURPOSE, worktree, task, claim });
  const set = { submission_id: offer.submission?.id ?? task.submission_id };
  const verifying = await moveTask(tx, task.id, 'start_checks', { by: claim, set });
  const data = { claim_id: claim.id, check_run_id: run.id };
  await tx.emit({ type: 'task.verifying', task: verifying, ...byHolder(claim), data });
  return { run, isNew: true };
}

/** What became of checks that an earlier call left running. Undefined if there are none to hear of. */
export async function collectVerdict(ctx: Context, claim: ClaimRow): Promise<Outcome | undefined> {
  if (claim.checks === '[]') return undefined;
  const run = await latestRunOf(ctx.preflight, { taskId: claim.task_id });
  if (run?.claim_id !== claim.id || run.purpose !== PURPOSE || run.collected) return undefined;
  ctx.dropPreflight();
  const deadline = performance.now() + ctx.caller.maxWaitMs;
  return deliverVerdict(ctx, run, { claim, submission: null }, deadline);
}

/** Waits until the deadline for the run to end. Undefined if it ended with no verdict. */
async function deliverVerdict(
  ctx: Context,
  known: CheckRunRow,
  offer: Pick<Offer, 'claim' | 'submission'>,
  deadline: number,
): Promise<Outcome | undefined> {
  const submissionId = offer.submission?.id ?? '';
  const ahead = await ctx.store.readAhead([
    selectRun.lookup(known),
    selectClaim.lookup(offer.claim),
    selectTask.lookup({ id: offer.claim.task_id }),
    selectSubmission.lookup({ id: submissionId }),
  ]);
  const found = (await findRun(ahead, known.id)) ?? known;
  const [run, reader] = isUnfinished(found)
    ? [await awaitRun(ctx, found, deadline), ctx.store]
    : [found, ahead];

  const refusal = fromJson(run.refusal);
  if (refusal) {
    await markCollected(ctx, run);
    throw refusalError(refusal);
  }
  const claim = (await findClaim(reader, offer.claim.id)) ?? offer.claim;
  const task = await requireTask(reader, claim.task_id);
  if (isUnfinished(run) && claim.state === 'held') return { task, claim };
  if (claim.state !== 'completed') return undefined;
  const submission = await findSubmission(reader, task.submission_id);
  return { task, claim, submission, run: run.state === 'passed' ? run : undefined };
}

/** Runs the checks and records the verdict. Nobody may be waiting by then, so it never rejects. */
async function runAndRecordVerdict(
  ctx: Context,
  run: CheckRunRow,
  verification: Verification,
): Promise<void> {
  let outcome: RunOutcome = { state: 'interrupted' };
  try {
    const { task, plan, prepare, status, isOwnCheckout } = verification;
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
      status,
      elsewhere: (signal) => checkElsewhere(ctx, edits.offer, { task, checks, signal }),
      afterEdits: (files) => edits.takeIn(files),
      afterChecks,
    });
    const judged = { ...verification, offer: edits.offer };
    const record = (tx: Tx) => recordVerdict(tx, run, outcome, judged, judgement);
    await ctx.write(record, 'exclusive', completionLookups(ctx, edits.offer.claim));
  } catch (cause) {
    // The checks' result stands even so, and a pass is reused when the call is corrected.
    const refusal = toJson<TaskProblem>(problemFrom(toBatonError(cause)));
    await ctx.attempt('Recording the checks', () =>
      ctx.write(async (tx) => {
        const closed = await closeRun(tx, run.id, { ...outcome, refusal });
        if (closed) await returnToWorker(tx, await lockTask(tx, verification.task.id));
      }),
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
  const closed = await closeRun(tx, run.id, outcome, await lockTask(tx, offer.claim.task_id));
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
