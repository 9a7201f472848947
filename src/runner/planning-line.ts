import type { Connection } from '../engine/connection.ts';
import type { Context } from '../engine/context.ts';
import {
  type DraftView,
  isBeingPlanned,
  MOST_RETURNS,
  openGoals,
  takeGoal,
  viewDraft,
  whilePlanning,
} from '../extensions/goals/api.ts';
import { messageOf } from '../kernel/errors.ts';
import { maskSecrets } from '../kernel/secrets.ts';
import { clip, listSome } from '../kernel/text.ts';
import { fromJson } from '../store/json.ts';
import type { GoalRow } from '../store/schema/goals.ts';
import type { RunEvent, Seat } from './board.ts';
import { tryPlanning } from './planner.ts';
import { seatsFor } from './roster.ts';
import { budgetObstacle, type RunScope } from './scope.ts';
import { Setbacks } from './setbacks.ts';
import type { Workforce } from './workforce.ts';

/** A goal whose plan is not approved. `obstacle` is why this run starts no planner for it. */
export type OpenGoal = DraftView & { obstacle: string | null };

/** Starts a planner for each goal that needs one: new, sent back, or left by a runner that died. */
export class PlanningLine {
  /** How many goals were yet to be approved at the last look. */
  open = 0;
  readonly #connection: Connection;
  readonly #scope: RunScope;
  readonly #workforce: Workforce;
  readonly #setbacks = new Setbacks();
  readonly #obstacles = new Map<string, string | undefined>();

  constructor(connection: Connection, scope: RunScope, workforce: Workforce) {
    this.#connection = connection;
    this.#scope = scope;
    this.#workforce = workforce;
  }

  /** Returns whether a goal is being planned, or will be once a seat is free. */
  async advance(ctx: Context): Promise<boolean> {
    const goals = await openGoals(ctx.store, this.#scope.planId);
    this.open = goals.length;
    let isPending = false;
    for (const goal of goals.filter(({ state }) => state === 'planning')) {
      const now = await ctx.store.now();
      const isTaken = isBeingPlanned(ctx, goal, now);
      const obstacle = isTaken ? undefined : await this.#obstacleTo(ctx, goal, now);
      this.#obstacles.set(goal.plan_id, obstacle);
      isPending ||= obstacle === undefined;
      if (isTaken || obstacle || ctx.signal.aborted) continue;
      const seat = this.#workforce.freeSeats(now).find((free) => this.#planners.includes(free));
      if (seat) await this.#start(seat, goal.plan_id, goal.title);
    }
    return isPending;
  }

  async listOpen(ctx: Context): Promise<OpenGoal[]> {
    const goals: OpenGoal[] = [];
    for (const { plan_id, state } of await openGoals(ctx.store, this.#scope.planId)) {
      const obstacle = (state === 'planning' && this.#obstacles.get(plan_id)) || null;
      goals.push({ ...(await viewDraft(ctx, plan_id)), obstacle });
    }
    return goals;
  }

  get #planners(): Seat[] {
    return seatsFor(this.#scope.board.seats, 'planner');
  }

  async #obstacleTo(ctx: Context, { plan_id }: GoalRow, now: number) {
    if (this.#planners.every(({ worker }) => this.#scope.vendors.retirement(worker.vendor))) {
      return 'no planner is left that can start';
    }
    return this.#setbacks.obstacle(plan_id, now) ?? budgetObstacle(ctx, this.#scope, plan_id);
  }

  #start(seat: Seat, planId: string, title: string): Promise<void> {
    return this.#connection.withContext(async (ctx) => {
      const goal = await takeGoal(ctx, planId, this.#scope.request.yes);
      if (goal) this.#workforce.occupy(seat, planId, this.#plan(ctx, seat, goal, title));
    });
  }

  async #plan(ctx: Context, seat: Seat, goal: GoalRow, title: string): Promise<void> {
    const scope = this.#scope;
    const report = (tone: RunEvent['tone'], text: string) =>
      scope.board.report({ tone, message: `Plan "${clip(title, 40)}": ${text}` });
    report('plain', `${seat.worker.id} is ${goal.round > 1 ? 'revising' : 'writing'} it`);
    try {
      const result = await whilePlanning(ctx, goal, (lost) => {
        const signal = AbortSignal.any([ctx.signal, lost]);
        return tryPlanning(ctx, scope, { seat, goal, title, signal });
      });
      if (typeof result === 'string') report('notice', result);
      else report(...describeResult(result));
    } catch (error) {
      // Baton's own trouble, with git or the disk, is not one of the planner's tries.
      const reason = maskSecrets(messageOf(error));
      const now = await ctx.store.now().catch(() => Date.now());
      this.#setbacks.record(goal.plan_id, reason, now);
      report('bad', reason);
    }
  }
}

function describeResult({ state, problems, broken_plans }: GoalRow): [RunEvent['tone'], string] {
  if (state === 'approved') return ['good', 'drafted, and approved by --yes'];
  if (state === 'waiting') return ['good', 'drafted'];
  const fate = state === 'stuck' ? 'given up' : `returned (${broken_plans} of ${MOST_RETURNS})`;
  return ['bad', `${fate}. ${listSome(fromJson(problems), 3)}`];
}
