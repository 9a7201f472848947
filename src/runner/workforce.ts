import {
  findClaim,
  findSubmission,
  OPEN_ROUTE,
  RUNS_PER_TASK,
  requireTask,
  routesOnOffer,
  workerSuits,
} from '../core/tasks/api.ts';
import { jobsOn } from '../delivery/landing/api.ts';
import type { Connection } from '../engine/connection.ts';
import type { Context } from '../engine/context.ts';
import { formatDuration } from '../kernel/clock.ts';
import { BatonError, messageOf } from '../kernel/errors.ts';
import { maskSecrets } from '../kernel/secrets.ts';
import { fromJson } from '../store/json.ts';
import type { TaskRow } from '../store/schema/queue.ts';
import type { Assignment, Seat } from './board.ts';
import { type ClaimedJob, claimJob } from './claiming.ts';
import { closeJob } from './closing.ts';
import { describeEnding } from './endings.ts';
import { Job } from './job.ts';
import { lastLine } from './launch.ts';
import { chooseWorker } from './matching.ts';
import { seatsFor } from './roster.ts';
import { budgetObstacle, type RunScope } from './scope.ts';
import { Setbacks } from './setbacks.ts';
import { adviseOnStaffing } from './staffing.ts';
import { collide, type Offer } from './survey.ts';

/** The workers of one run: gives them tasks, and sees each job through to its end. */
export class Workforce {
  readonly setbacks = new Setbacks();
  /** Why no more jobs are started: a fault that every task would meet. */
  halt: string | undefined;
  /** The claims whose work the checks have refused in this run. */
  readonly refused = new Set<string>();
  readonly #connection: Connection;
  readonly #scope: RunScope;
  readonly #onChange: () => void;
  readonly #running = new Map<string, Promise<void>>();
  readonly #busy = new Set<Seat>();
  /** When each seat last came free, on the clock of `performance.now()`. */
  readonly #freedAt = new Map<Seat, number>();

  constructor(connection: Connection, scope: RunScope, onChange: () => void) {
    this.#connection = connection;
    this.#scope = scope;
    this.#onChange = onChange;
  }

  /** The seats that take tasks. */
  get #builders(): Seat[] {
    return seatsFor(this.#scope.board.seats, 'worker');
  }

  /** The seats that can start on something now, the longest idle first, so that vendors take turns. */
  freeSeats(now: number): Seat[] {
    this.#noteAbsences(now);
    const { seats, isPaused, mostAtOnce = seats.length } = this.#scope.board;
    if (isPaused || this.#running.size >= mostAtOnce) return [];
    const freedAt = (seat: Seat) => this.#freedAt.get(seat) ?? 0;
    const free = seats.filter((seat) => !this.#busy.has(seat) && !seat.absence);
    return free.sort((first, second) => freedAt(first) - freedAt(second));
  }

  /** Keeps a free seat for some work, under the id of its claim or errand. The work must not reject. */
  occupy(seat: Seat, id: string, work: Promise<unknown>): void {
    this.#busy.add(seat);
    const freeSeat = () => {
      seat.assignment = undefined;
      this.#running.delete(id);
      this.#busy.delete(seat);
      this.#freedAt.set(seat, performance.now());
      this.#onChange();
    };
    this.#running.set(id, work.then(freeSeat));
  }

  /** The ids of the claims and errands that are being worked on. */
  get claimIds(): string[] {
    return [...this.#running.keys()];
  }

  async finish(): Promise<void> {
    await Promise.all(this.#running.values());
  }

  /** The kinds of ready task that a worker of this run could take. */
  async routes(ctx: Context): Promise<string[]> {
    const seats = this.#builders;
    const special = await routesOnOffer(ctx.store);
    const isStaffed = (route: string) => seats.some(({ worker }) => workerSuits(worker, route));
    const [example] = seats;
    for (const route of special.filter((one) => one !== OPEN_ROUTE && !isStaffed(one))) {
      if (example)
        this.#scope.board.noticeOnce(maskSecrets(adviseOnStaffing(route, example.worker)));
    }
    return [OPEN_ROUTE, ...special.filter(isStaffed)];
  }

  /** Starts what can be started. Returns whether a task is left that time alone will let start. */
  async assign(ctx: Context, offers: Offer[], now: number): Promise<boolean> {
    const { board, vendors } = this.#scope;
    this.#noteAbsences(now);
    const remaining = this.#builders.filter(({ worker }) => !vendors.retirement(worker.vendor));
    const started: TaskRow[] = [];
    let isPending = false;
    for (const offer of offers) {
      const { task } = offer;
      if (this.#busy.size === board.seats.length || ctx.signal.aborted) break;
      if (!remaining.some(({ worker }) => workerSuits(worker, task.route))) {
        offer.obstacle ??= 'has no worker left that can start';
      }
      offer.obstacle ??= this.halt ?? this.setbacks.obstacle(task.id, now);
      if (offer.obstacle) continue;
      const overspent = await budgetObstacle(ctx, this.#scope, task.plan_id);
      offer.obstacle = overspent && `was not started: ${overspent}`;
      if (offer.obstacle) continue;

      isPending = true;
      if (started.some((other) => collide(task, other))) continue;
      const seat = await this.#choose(ctx, task, now);
      if (seat && (await this.#start(seat, task))) started.push(task);
    }
    return isPending;
  }

  #noteAbsences(now: number): void {
    const { board, vendors } = this.#scope;
    for (const seat of board.seats) {
      const { vendor } = seat.worker;
      const left = vendors.pauseLeft(vendor, now);
      const retired = vendors.retirement(vendor);
      const paused = left > 0 ? `paused for ${formatDuration(left)} more` : undefined;
      seat.absence = retired ? `could not start: ${maskSecrets(retired)}` : paused;
    }
  }

  async #choose(ctx: Context, task: TaskRow, now: number): Promise<Seat | undefined> {
    const failedVendors: string[] = [];
    for (const job of fromJson(task.failed_by).length > 0 ? await jobsOn(ctx.store, task.id) : []) {
      const claim = await findClaim(ctx.store, job.claim_id);
      if (claim?.state === 'failed') failedVendors.push(job.vendor);
    }
    const workersOf = (seats: Seat[]) => seats.flatMap((seat) => (seat.absence ? [] : seat.worker));
    const seats = this.#builders;
    const idle = workersOf(this.freeSeats(now).filter((seat) => seats.includes(seat)));
    const busy = workersOf(seats.filter((seat) => this.#busy.has(seat)));
    const worker = chooseWorker({ task, failedVendors, idle, busy, now });
    if (!worker && idle.some((one) => workerSuits(one, task.route))) {
      const message = `${task.id} waits a while for a busy worker, which is a better bet after its failure.`;
      this.#scope.board.noticeOnce(message, `patience ${task.claim_id}`);
    }
    return seats.find((seat) => seat.worker === worker);
  }

  #start(seat: Seat, task: TaskRow): Promise<boolean> {
    return this.#connection.withContext(async (ctx) => {
      const claimed = await claimJob(ctx, this.#scope, task, seat.worker);
      if (!claimed) return false;
      const job = ctx.attempt(`Closing ${task.id}`, () => this.#carryOut(ctx, seat, claimed));
      this.occupy(seat, claimed.claim.id, job);
      return true;
    });
  }

  async #carryOut(ctx: Context, seat: Seat, claimed: ClaimedJob): Promise<void> {
    const { board, branch } = this.#scope;
    const { task, claim, job: row } = claimed;
    const assignment = assignmentFor(claimed);
    seat.assignment = assignment;
    const again = assignment.run > 1 ? ` (run ${assignment.run} of ${RUNS_PER_TASK})` : '';
    const message = `started by ${seat.worker.id}${again}: ${task.title}`;
    board.report({ tone: 'plain', task_id: task.id, message });

    const onRefusal = () => this.refused.add(row.claim_id);
    const job = new Job(ctx, this.#scope, { worker: seat.worker, row, assignment, onRefusal });
    const reason = await job.work(claimed).catch((error) => this.#explain(ctx, task, error));
    assignment.phase = 'saving';
    const cause = job.lastLaunch?.exitCode === 0 ? 'disconnected' : 'died';
    await closeJob(ctx, row, { reason: `Handed back: ${reason}.`, cause, remote: branch.remote });

    const ended = {
      task: await requireTask(ctx.store, task.id),
      claim: (await findClaim(ctx.store, claim.id)) ?? claim,
    };
    const isDeclined = ended.claim.state === 'handed_back' && !reason && ended.task.waits === 0;
    if (isDeclined) {
      this.setbacks.record(task.id, 'was handed back by its agent', await ctx.store.now());
    }
    if (job.wasCutShort) this.setbacks.recordInterruption(task.id, await ctx.store.now());
    const submission = await findSubmission(ctx.store, ended.task.submission_id);
    const proof = fromJson(submission?.proof ?? null);
    board.report(describeEnding({ ...ended, proof }, reason, job.lastLaunch?.log));
  }

  /** Baton's own trouble, with git or the disk or the set-up, is not the task's failure. */
  async #explain(ctx: Context, task: TaskRow, error: unknown): Promise<string> {
    if (ctx.signal.aborted) return 'the run was stopped';
    const isSetup = error instanceof BatonError && error.code === 'SETUP_FAILED';
    const detail = isSetup ? ` ${lastLine(String(error.details.output))}` : '';
    const reason = maskSecrets(`${messageOf(error)}${detail}`)
      .trim()
      .replace(/\.$/, '');
    if (isSetup) this.halt = 'was not started: worktrees.setup fails';
    else this.setbacks.record(task.id, `could not be run: ${reason}`, await ctx.store.now());
    return reason;
  }
}

function assignmentFor({ task, claim }: ClaimedJob): Assignment {
  return {
    taskId: task.id,
    title: task.title,
    claimId: claim.id,
    phase: 'preparing',
    run: task.retry_count + 1,
    attempt: task.attempts + 1,
    since: performance.now(),
    activity: undefined,
  };
}
