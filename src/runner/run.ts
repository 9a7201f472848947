import { missingAdvisedSettings } from '../clients/api.ts';
import { withWorktreePool } from '../core/checks/api.ts';
import { countProven, tallyTasks } from '../core/tasks/api.ts';
import {
  adviseOnMerge,
  branchNotices,
  cleanWorktrees,
  isInThisClone,
  openJobs,
} from '../delivery/landing/api.ts';
import { openReviews } from '../delivery/review/api.ts';
import type { Connection } from '../engine/connection.ts';
import type { Context } from '../engine/context.ts';
import { pause, SECOND } from '../kernel/clock.ts';
import { messageOf } from '../kernel/errors.ts';
import { plural } from '../kernel/text.ts';
import { LandingLine } from './landing-line.ts';
import { outputFolder } from './launch.ts';
import { PlanningLine } from './planning-line.ts';
import { admitRun, prepareRun, type RunOptions } from './preparation.ts';
import { PullRequestLine } from './pull-request-line.ts';
import { Recorder } from './recorder.ts';
import { recoverJobs } from './recovery.ts';
import type { RunRequest } from './request.ts';
import { ReviewLine } from './review-line.ts';
import type { RunScope } from './scope.ts';
import { countCommitsToMerge, listDecisions, listRemaining, type RunSummary } from './summary.ts';
import { isWaitingForOthers, type Survey, surveyWork } from './survey.ts';
import { Workforce } from './workforce.ts';

/** How soon the runner notices what others do. Its own jobs and landings wake it at once. */
const LOOK_AGAIN = SECOND / 2;

/** The database may be restarting. After this many failed rounds in a row, the run gives up. */
const MOST_FAILED_ROUNDS = 120;

/**
 * Works through the queue until nothing is left that it can do. The signal stops it, as `stop_run`
 * does: agents and checks are ended, their work is saved, and their tasks are handed back.
 */
export function runTasks(
  connection: Connection,
  request: RunRequest,
  options: RunOptions,
  interrupted: AbortSignal,
): Promise<RunSummary> {
  const { board } = options;
  const stop = () => {
    board.noticeOnce('Stopping the agents and saving their work.');
    void connection.close();
  };
  if (interrupted.aborted) stop();
  interrupted.addEventListener('abort', stop);
  return connection.withContext(async (ctx) => {
    const { run, scope, tip } = await admitRun(ctx, request, options);
    const recorder = new Recorder(ctx, board, run, stop);
    try {
      options.onOpen?.(run.id);
      const summary = await withWorktreePool(ctx, async () => {
        const planOfGoal = await prepareRun(ctx, scope, tip);
        if (planOfGoal) await recorder.notePlan(planOfGoal);
        scope.planId ??= planOfGoal;
        return new Run(connection, ctx, scope, recorder).toTheEnd();
      });
      await recorder.finish(summary);
      return summary;
    } catch (error) {
      await recorder.fail(error);
      throw error;
    }
  });
}

class Run {
  readonly #connection: Connection;
  readonly #ctx: Context;
  readonly #scope: RunScope;
  readonly #recorder: Recorder;
  readonly #workforce: Workforce;
  readonly #reviews: ReviewLine;
  readonly #landings: LandingLine;
  readonly #planning: PlanningLine;
  readonly #pullRequests: PullRequestLine;
  #survey: Survey = { offers: [], deliveries: [] };
  #alarm = new AbortController();
  #refusalsExplained = 1;

  constructor(connection: Connection, ctx: Context, scope: RunScope, recorder: Recorder) {
    this.#connection = connection;
    this.#ctx = ctx;
    this.#scope = scope;
    this.#recorder = recorder;
    this.#workforce = new Workforce(connection, scope, this.#wake);
    this.#reviews = new ReviewLine(connection, scope, this.#workforce);
    this.#landings = new LandingLine(ctx, scope);
    this.#planning = new PlanningLine(connection, scope, this.#workforce);
    this.#pullRequests = new PullRequestLine(ctx, scope);
    ctx.signal.addEventListener('abort', this.#wake);
  }

  readonly #wake = () => this.#alarm.abort();

  async toTheEnd(): Promise<RunSummary> {
    try {
      await this.#landings.catchUp();
      await this.#loop();
    } catch (error) {
      void this.#connection.close();
      throw error;
    } finally {
      await this.#pullRequests.close();
      await this.#workforce.finish();
      await this.#landings.close();
    }
    return this.#summarise();
  }

  async #loop(): Promise<void> {
    for (let failures = 0; !this.#ctx.signal.aborted; ) {
      this.#alarm = new AbortController();
      try {
        if (!(await this.#round())) return;
        failures = 0;
      } catch (error) {
        failures += 1;
        if (failures >= MOST_FAILED_ROUNDS) throw error;
        if (failures === 1) this.#ctx.warn(`${messageOf(error)} Trying again.`);
      }
      await pause(LOOK_AGAIN, this.#alarm.signal);
    }
  }

  /** Starts whatever can start. False once nothing is going on and nothing more will. */
  async #round(): Promise<boolean> {
    const ctx = this.#ctx;
    const workforce = this.#workforce;
    // Taken first: a job that ends during the round has changed things that the round has not seen.
    const own = workforce.claimIds;
    const wasBusy = own.length > 0 || this.#landings.isBusy;
    await this.#recorder.listen();
    const isPlanning = await this.#planning.advance(ctx);
    const before = await this.#tally();
    const { othersAreRunning } = await this.#look(own);
    const now = await ctx.store.now();
    // Reviews get the free seats first, as work that is nearly done holds up its dependents.
    const isReviewing = await this.#reviews.advance(ctx);
    const isPending = await workforce.assign(ctx, this.#survey.offers, now);

    // One job's refusals are its own affair. A second's, even on the same task, may be the branch's.
    if (workforce.refused.size > this.#refusalsExplained) this.#landings.suspectBranch();
    this.#refusalsExplained = Math.max(this.#refusalsExplained, workforce.refused.size);
    await this.#landings.advance(this.#survey.deliveries, now, this.#wake);
    if (own.length + workforce.claimIds.length === 0) this.#landings.checkNextBatch();

    const { board, request } = this.#scope;
    board.total = before.total - before.byStatus.cancelled;
    board.done = Math.max(0, before.byStatus.complete - this.#survey.deliveries.length);
    board.landed = this.#landings.landed.length;
    board.isPreparing = false;
    await this.#noteDecisions();
    if (wasBusy || isReviewing || isPending || othersAreRunning || this.#landings.isBusy)
      return true;
    if (await isWaitingForOthers(ctx, this.#scope, this.#survey.offers)) {
      board.noticeOnce('Waiting for tasks that other agents hold.');
      return true;
    }
    if (isPlanning) return true;
    await this.#pullRequests.propose();
    // Somebody else may have finished a task in the middle of this round.
    if (JSON.stringify(await this.#tally()) !== JSON.stringify(before)) return true;
    const left = before.remaining + this.#survey.deliveries.length;
    if (left + this.#planning.open === 0) return this.#pullRequests.isAwaited();
    if (board.isPaused) return true;
    if (!request.wait) return false;
    const what = board.decisions.length > 0 ? 'Only decisions remain' : 'Nothing can start';
    board.noticeOnce(`${what}. Waiting, with ${plural(left, 'task')} left; see \`baton status\`.`);
    return true;
  }

  #tally() {
    return tallyTasks(this.#ctx.store, this.#scope.planId);
  }

  async #look(own: string[]): Promise<{ othersAreRunning: boolean }> {
    const ctx = this.#ctx;
    const isOthers = (job: { state: string; claim_id: string }) =>
      job.state === 'running' && !own.includes(job.claim_id);
    const others = (await openJobs(ctx.store)).filter(isOthers);
    const alive = await recoverJobs(this.#connection, this.#scope, others);
    const dead = others.filter((job) => !alive.includes(job)).map(({ claim_id }) => claim_id);
    // Work that waits for a person may do so all night, and must not keep others from its files.
    const parked = (await openReviews(ctx.store)).flatMap(({ waits_for, claim_id }) =>
      waits_for === 'person' ? claim_id : [],
    );
    const open = (await openJobs(ctx.store)).filter(
      ({ state, claim_id }) => !(state === 'delivered' ? parked : dead).includes(claim_id),
    );
    this.#survey = await surveyWork(ctx, this.#scope, await this.#workforce.routes(ctx), open);
    const { name, remote } = this.#scope.branch;
    if (!remote && alive.some((job) => !isInThisClone(ctx, job))) {
      this.#scope.board.noticeOnce(
        "A runner in another clone shares this queue. Without --remote, neither gets the other's code.",
      );
    }
    return { othersAreRunning: open.some((job) => isOthers(job) && job.target === name) };
  }

  async #noteDecisions(): Promise<void> {
    const { board } = this.#scope;
    board.decisions = await listDecisions(this.#ctx);
    for (const { decision_id, summary } of board.decisions) {
      board.noticeOnce(`${decision_id} waits for you: ${summary}`, decision_id);
    }
  }

  async #summarise(): Promise<RunSummary> {
    const ctx = this.#ctx;
    const { board, branch } = this.#scope;
    const isInterrupted = ctx.signal.aborted;
    if (isInterrupted) await this.#look([]);
    const now = await ctx.store.now();
    const unlanded = this.#survey.deliveries.map(({ task, obstacle }) => ({
      task_id: task.id,
      title: task.title,
      status: task.status,
      reason: obstacle ?? this.#landings.setbacks.obstacle(task.id, now) ?? 'has yet to land',
    }));
    const obstacles = new Map(this.#survey.offers.map((offer) => [offer.task.id, offer.obstacle]));
    const remaining = await listRemaining(ctx, this.#scope, unlanded, obstacles);
    const toMerge = await ctx.attempt(`Reading ${branch.name}`, async () => {
      const tip = await branch.tip();
      await branch.follow(tip);
      return countCommitsToMerge(ctx, tip);
    });
    const leftovers = await ctx.attempt('Removing worktrees', () => cleanWorktrees(ctx, {}));
    const goals = await this.#planning.listOpen(ctx);
    const { landed } = this.#landings;
    const ending = isInterrupted ? 'interrupted' : 'stalled';
    board.landed = this.#landings.landed.length;
    return {
      run_id: this.#scope.runId,
      outcome: remaining.total + goals.length === 0 ? 'finished' : ending,
      branch: branch.name,
      remote: branch.remote?.name ?? null,
      commits_to_merge: toMerge ?? 0,
      merge: await adviseOnMerge(ctx, branch.name),
      landed,
      proven: await countProven(
        ctx.store,
        landed.map(({ task_id }) => task_id),
      ),
      pull_requests: await this.#pullRequests.listOpen(),
      ...(await branchNotices(ctx, branch.name)),
      remaining,
      goals,
      decisions: await listDecisions(ctx),
      kept_worktrees: (leftovers ?? []).filter(({ removed }) => !removed),
      spending: board.spending(),
      duration_ms: Math.round(performance.now() - board.startedAt),
      output_folder: outputFolder(ctx),
      settings_to_add: await missingAdvisedSettings(await ctx.workspace.settingsInForce()),
    };
  }
}
