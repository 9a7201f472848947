import { describeFailure } from '../core/checks/api.ts';
import {
  asPassenger,
  boardingOrder,
  cleanWorktrees,
  type Delivery,
  describeFollowed,
  hasLanded,
  Lander,
  type Landing,
  type UpstreamTip,
} from '../delivery/landing/api.ts';
import type { Context } from '../engine/context.ts';
import { codeOf, messageOf } from '../kernel/errors.ts';
import { listSome } from '../kernel/text.ts';
import { NextBatchCheck } from './next-batch.ts';
import type { RunScope } from './scope.ts';
import { Setbacks } from './setbacks.ts';

/** Stands for the followed branch among the setbacks, which are otherwise about tasks. */
const FOLLOWING = 'landing.follow';

/** Lands one batch at a time, beside the workers. */
export class LandingLine {
  readonly landed: Landing[] = [];
  readonly setbacks = new Setbacks();
  readonly #ctx: Context;
  readonly #scope: RunScope;
  readonly #lander: Lander;
  #isBranchSuspect = false;
  #hasJustFollowed = false;
  #batch: string[] = [];
  #waiting: string[] = [];
  #nextCheck: NextBatchCheck | undefined;
  #current: Promise<void> | undefined;
  #cleaning: Promise<unknown> = Promise.resolve();

  constructor(ctx: Context, scope: RunScope) {
    this.#ctx = ctx;
    this.#scope = scope;
    this.#lander = new Lander(ctx, scope.branch, () => void this.#nextCheck?.stop());
  }

  get isBusy(): boolean {
    return this.#current !== undefined;
  }

  /** Has the branch itself checked, so that tasks do not spend their attempts on a failure of its. */
  suspectBranch(): void {
    this.#isBranchSuspect = true;
  }

  /** Comes before any task starts, so that none is built on what the followed branch has left behind. */
  async catchUp(): Promise<void> {
    const now = await this.#ctx.store.now();
    const move = await this.#findMove(now);
    if (move) await this.#follow(move, now);
  }

  /** Starts on the deliveries that can be tried, unless some are under way. */
  async advance(deliveries: Delivery[], now: number, onDone: () => void): Promise<void> {
    const ready = boardingOrder(
      deliveries
        .filter(({ task }) => !this.setbacks.obstacle(task.id, now))
        .map((delivery) => asPassenger(delivery, delivery.obstacle)),
    );
    this.#waiting = ready;
    this.#scope.board.toLand = ready.filter((id) => !this.#batch.includes(id)).length;
    if (this.#current) return;
    // A branch that moves all the time must not keep the tasks from landing.
    const move = this.#hasJustFollowed && ready.length > 0 ? undefined : await this.#findMove(now);
    this.#hasJustFollowed = move !== undefined;
    let work: Promise<void> | undefined;
    if (move) work = this.#follow(move, now);
    else if (this.#isBranchSuspect) work = this.#checkBranch();
    else if (ready.length > 0) work = this.#land(ready, now);
    this.#current = work?.finally(() => {
      this.#current = undefined;
      onDone();
    });
  }

  /** For when no agent is at work: then no task will join the next batch, and the machine has room. */
  checkNextBatch(): void {
    if (this.#nextCheck || this.#batch.length === 0) return;
    const next = this.#lander.batchAfter(this.#batch, this.#waiting);
    if (next.length === 0) return;
    this.#nextCheck = new NextBatchCheck(this.#ctx, this.#scope, this.#batch, next);
  }

  async close(): Promise<void> {
    await this.#current;
    await this.#nextCheck?.stop();
    await this.#cleaning;
    await this.#lander.close();
  }

  async #land(ready: string[], now: number): Promise<void> {
    const ctx = this.#ctx;
    const { board } = this.#scope;
    const onFailedBatch = (taskIds: string[]) =>
      board.report({
        tone: 'plain',
        message: `${listSome(taskIds)} fail together; looking for the cause`,
      });
    try {
      this.#batch = await this.#lander.nextBatch(ready);
      board.landing = listSome(this.#batch, 3);
      await this.#takeNextCheck()?.finishFor(this.#batch);
      const landings = await this.#lander.land(this.#batch, { onFailedBatch });
      for (const landing of landings) this.#conclude(landing, now);
      if (landings.filter(hasLanded).length < this.#batch.length) await this.#nextCheck?.stop();
    } catch (error) {
      if (ctx.signal.aborted) return;
      const [task_id = ''] = [...this.#batch, ...ready];
      const message = `could not be landed: ${messageOf(error)}`;
      if (codeOf(error) === 'PUSH_REFUSED') this.setbacks.recordFinal(task_id, message, now);
      else this.setbacks.record(task_id, message, now);
      board.report({ tone: 'bad', task_id, message });
    } finally {
      board.landing = undefined;
      this.#batch = [];
    }
  }

  #takeNextCheck(): NextBatchCheck | undefined {
    const begun = this.#nextCheck;
    this.#nextCheck = undefined;
    return begun;
  }

  #conclude(landing: Landing, now: number): void {
    const { task_id, outcome, reason, commit, repair_id } = landing;
    const { board, branch } = this.#scope;
    if (hasLanded(landing)) {
      this.landed.push(landing);
      const message =
        outcome === 'landed' ? `landed as ${commit?.slice(0, 7)}` : `is now in ${branch.name}`;
      board.report({ tone: 'good', task_id, message });
      // Deleting an installed worktree takes seconds, which the next landing need not wait for.
      const cleaning = () => cleanWorktrees(this.#ctx, { taskIds: [task_id] });
      this.#cleaning = this.#cleaning.then(() =>
        this.#ctx.attempt(`Removing the worktree of ${task_id}`, cleaning),
      );
    } else if (outcome === 'failed') {
      board.report({ tone: 'bad', task_id, message: `${reason}; ${repair_id} will repair that` });
    } else if (outcome === 'refused' && reason) {
      this.setbacks.recordFinal(task_id, reason, now);
      board.report({ tone: 'bad', task_id, message: reason });
    }
  }

  async #findMove(now: number): Promise<UpstreamTip | undefined> {
    if (this.setbacks.obstacle(FOLLOWING, now)) return undefined;
    return this.#lander.upstream.findMove().catch((error) => this.#postponeFollowing(error, now));
  }

  async #follow(move: UpstreamTip, now: number): Promise<void> {
    const { board } = this.#scope;
    board.landing = move.name;
    await this.#nextCheck?.stop();
    const followed = await this.#lander.upstream
      .merge(move)
      .catch((error) => this.#postponeFollowing(error, now));
    board.landing = undefined;
    if (!followed) return;
    const tone = followed.outcome === 'merged' ? 'good' : 'bad';
    board.report({ tone, message: describeFollowed(followed) });
  }

  #postponeFollowing(error: unknown, now: number): undefined {
    if (this.#ctx.signal.aborted) return;
    const message = `The followed branch could not be merged: ${messageOf(error)}`;
    this.setbacks.record(FOLLOWING, message, now);
    this.#scope.board.report({ tone: 'bad', message });
  }

  async #checkBranch(): Promise<void> {
    const { board, branch } = this.#scope;
    this.#isBranchSuspect = false;
    // This only adds a fact. Whatever stops it will also stop the next landing, and be told then.
    const failures = await this.#lander.failuresOnBranch().catch(() => []);
    if (failures.length === 0) return;
    const list = listSome(failures.map(describeFailure));
    board.noticeOnce(`${branch.name} fails its checks before any task's change: ${list}.`);
  }
}
