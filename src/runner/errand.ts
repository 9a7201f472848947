import { recordErrand } from '../delivery/costs/api.ts';
import type { Context } from '../engine/context.ts';
import { SECOND } from '../kernel/clock.ts';
import { randomId } from '../kernel/ids.ts';
import { maskSecrets } from '../kernel/secrets.ts';
import type { Seat } from './board.ts';
import { type Launch, type LaunchRequest, launchAgent, measurementOf } from './launch.ts';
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
  /** It crashed or timed out. */
  | { kind: 'failed'; reason: string }
  /** Its vendor is rate limited or could not start, which says nothing about the errand. */
  | { kind: 'absent'; reason: string }
  | { kind: 'stopped' }
);

/** Launches the seat's agent, and counts what it used towards the costs and the budgets. */
export async function runErrand(
  ctx: Context,
  scope: RunScope,
  seat: Seat,
  errand: Errand,
): Promise<ErrandOutcome> {
  const { worker } = seat;
  const { signal = ctx.signal } = errand;
  const id = randomId('errand');
  const launch = await launchOnSeat(ctx, scope, seat, { ...errand, id, signal });
  const { log, report } = launch;
  await account(ctx, scope, seat, { ...errand, id }, launch);
  if (signal.aborted) return { log, kind: 'stopped' };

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

async function launchOnSeat(
  ctx: Context,
  { request, baton }: RunScope,
  seat: Seat,
  errand: Errand & { id: string; signal: AbortSignal },
): Promise<Launch> {
  const assignment: Seat['assignment'] = {
    taskId: errand.taskId ?? '',
    title: errand.title,
    claimId: errand.id,
    phase: errand.role === 'reviewer' ? 'reviewing' : 'planning',
    run: 1,
    attempt: 1,
    since: performance.now(),
    activity: undefined,
  };
  seat.assignment = assignment;
  const seconds = request.timeout_seconds ?? (await ctx.settings()).runner.timeout_seconds;
  try {
    return await launchAgent(ctx, {
      ...errand,
      worker: seat.worker,
      baton,
      timeout: seconds * SECOND,
      onActivity: (activity) => Object.assign(assignment, { activity }),
    });
  } finally {
    seat.assignment = undefined;
  }
}

async function account(
  ctx: Context,
  { board }: RunScope,
  { worker }: Seat,
  { id, role, taskId, planId }: Errand & { id: string },
  launch: Launch,
): Promise<void> {
  const record = {
    id,
    role,
    worker_id: worker.id,
    task_id: taskId ?? null,
    plan_id: planId ?? null,
  };
  const row = await ctx.write((tx) => recordErrand(tx, record, measurementOf(worker, launch)));
  board.setUsage(id, [{ ...row, claim_id: id, source: launch.report?.usage ? 'runner' : null }]);
}
