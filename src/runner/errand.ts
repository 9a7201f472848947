import { recordLaunch } from '../agents/launches/api.ts';
import { type Measurement, recordErrand } from '../delivery/costs/api.ts';
import type { Context } from '../engine/context.ts';
import { SECOND } from '../kernel/clock.ts';
import { maskSecrets } from '../kernel/secrets.ts';
import { toFlag } from '../store/json.ts';
import type { Seat } from './board.ts';
import { untilInterrupted } from './interruptions.ts';
import {
  type Launch,
  type LaunchRequest,
  launchAgent,
  logFileOf,
  measurementOf,
} from './launch.ts';
import { judgeLaunch } from './launch-outcome.ts';
import type { RunScope } from './scope.ts';

/** One launch of an agent that holds no claim: a review, or a try at a plan. */
export interface Errand extends Pick<LaunchRequest, 'worktree' | 'prompt' | 'output' | 'env'> {
  role: 'reviewer' | 'planner';
  /** What its cost is put down to. */
  taskId?: string | undefined;
  planId?: string | undefined;
  /** What the run's view shows. */
  title: string;
  /** Default: when the run is stopped. */
  signal?: AbortSignal;
  /** Whether the agent gave what was asked. Its words about limits are then no sign of one. */
  hasAnswered(words: string): boolean | Promise<boolean>;
}

export type ErrandOutcome = { log: string } & (
  | /** The agent ran to its end. `words` are its last message, or a command's output. */
  { kind: 'ended'; words: string }
  /** It crashed or timed out, or a person stopped it, and then it is not to be tried again. */
  | { kind: 'failed'; reason: string; isFinal?: boolean }
  /** Its vendor is rate limited or could not start, which says nothing about the errand. */
  | { kind: 'absent'; reason: string }
  | { kind: 'stopped' }
);

/** Launches the seat's agent, and counts what it uses towards the costs and the budgets. */
export function runErrand(
  ctx: Context,
  scope: RunScope,
  seat: Seat,
  errand: Errand,
): Promise<ErrandOutcome> {
  const { worker } = seat;
  const draft = {
    run_id: scope.runId,
    role: errand.role,
    task_id: errand.taskId ?? null,
    plan_id: errand.planId ?? null,
    claim_id: null,
    worker_id: worker.id,
    vendor: worker.vendor,
    worktree: errand.worktree,
    log: logFileOf(ctx, errand.output),
    is_resumed: toFlag(false),
  };
  return recordLaunch(ctx, draft, async (recording) => {
    const { signal: unwanted = ctx.signal } = errand;
    const { result: launch, interruption } = await untilInterrupted(
      ctx,
      { launchId: recording.id },
      (interrupted) => {
        const signal = AbortSignal.any([unwanted, interrupted]);
        return launchOnSeat(ctx, scope, seat, { ...errand, recording, signal });
      },
    );
    const { log } = launch;
    let outcome: ErrandOutcome;
    if (interruption?.cause === 'stop') {
      outcome = { log, kind: 'failed', reason: `${interruption.by} stopped it.`, isFinal: true };
    } else if (unwanted.aborted) outcome = { log, kind: 'stopped' };
    else outcome = await judgeErrand(ctx, scope, seat, errand, launch);
    recording.outcome = describeOutcome(outcome);
    return outcome;
  });
}

async function judgeErrand(
  ctx: Context,
  scope: RunScope,
  { worker }: Seat,
  errand: Errand,
  launch: Launch,
): Promise<ErrandOutcome> {
  const { log, report } = launch;
  const words = report ? (report.lastMessage ?? '') : launch.output;
  const hasEnded = launch.exitCode === 0 && !launch.timedOut && !report?.error;
  const outcome =
    hasEnded && (await errand.hasAnswered(words))
      ? ({ kind: 'submitted', notes: undefined } as const)
      : judgeLaunch(launch, {
          hasChanged: false,
          hasVendorWorked: scope.vendors.hasWorked(worker.vendor),
          wasRefused: false,
          hasUnjudgedWork: false,
          mayChangeNothing: true,
          taskText: errand.title,
        });
  const absence = scope.vendors.recordOutcome(worker.vendor, outcome, await ctx.store.now());
  if (absence) return { log, kind: 'absent', reason: absence };
  if (hasEnded || outcome.kind !== 'failed') return { log, kind: 'ended', words };
  return { log, kind: 'failed', reason: maskSecrets(outcome.problem.message) };
}

function describeOutcome(outcome: ErrandOutcome): string {
  if (outcome.kind === 'ended') return 'It finished.';
  if (outcome.kind === 'stopped') return 'It was no longer wanted, or the run was stopped.';
  return outcome.kind === 'failed' ? outcome.reason : `It was cut short: ${outcome.reason}.`;
}

async function launchOnSeat(
  ctx: Context,
  { request, baton, board }: RunScope,
  seat: Seat,
  errand: Errand & Pick<LaunchRequest, 'recording' | 'signal'>,
): Promise<Launch> {
  const { worker } = seat;
  const { role, taskId, planId, recording } = errand;
  const { id } = recording;
  const assignment: Seat['assignment'] = {
    taskId: taskId ?? '',
    title: errand.title,
    claimId: id,
    phase: role === 'reviewer' ? 'reviewing' : 'planning',
    run: 1,
    attempt: 1,
    since: performance.now(),
    activity: undefined,
  };
  const account = async (measurement: Measurement) => {
    const record = {
      id,
      role,
      worker_id: worker.id,
      task_id: taskId ?? null,
      plan_id: planId ?? null,
    };
    const row = await ctx.write((tx) => recordErrand(tx, record, measurement));
    const source = measurement.input_tokens === undefined ? null : 'runner';
    board.setUsage(id, [{ ...row, claim_id: id, source }]);
  };
  seat.assignment = assignment;
  const seconds = request.timeout_seconds ?? (await ctx.settings()).runner.timeout_seconds;
  try {
    const launch = await launchAgent(ctx, {
      ...errand,
      worker,
      baton,
      timeout: seconds * SECOND,
      onActivity: (activity) => Object.assign(assignment, { activity }),
      onUsage: account,
    });
    await account(measurementOf(worker, launch));
    return launch;
  } finally {
    seat.assignment = undefined;
  }
}
