import { requireDecision, resolveDecision } from '../../core/inbox/api.ts';
import { setPlannerWorktree, tallyTasks } from '../../core/tasks/api.ts';
import type { Context, Tx } from '../../engine/context.ts';
import { hasDied, thisProcess, whileRenewing } from '../../engine/leases.ts';
import { MINUTE } from '../../kernel/clock.ts';
import { refused } from '../../kernel/errors.ts';
import { randomId } from '../../kernel/ids.ts';
import { toJson } from '../../store/json.ts';
import type { GoalRow } from '../../store/schema/goals.ts';
import type { Reader } from '../../store/sql.ts';
import { approveGoal, askForApproval, askForHelp } from './approval.ts';
import type { DraftView } from './drafts.ts';
import { findGoal, insertGoal, NO_LEASE, NO_PROBLEMS, patchGoal, selectGoals } from './records.ts';

/** How often a broken plan goes back to the planner before a person hears of it. */
export const MOST_RETURNS = 3;

const LEASE = 2 * MINUTE;

/**
 * Records a goal for a planner. Stating one again while its work is unfinished takes that work up,
 * so that the same command resumes a run.
 */
export function stateGoal(ctx: Context, text: string, isPreapproved: boolean): Promise<GoalRow> {
  return ctx.write(async (tx) => {
    const goal = (await selectGoals(tx).where('text', '=', text).execute()).at(-1);
    if (!goal || (await isReached(tx, goal))) return insertGoal(tx, text, isPreapproved);
    if (!isPreapproved) return goal;
    if (goal.state === 'waiting') {
      const decision = await requireDecision(tx, goal.decision_id ?? '');
      await resolveDecision(tx, decision, { option: 'approve', answer: null });
    }
    return patchGoal(tx, goal, { is_preapproved: 1 });
  });
}

async function isReached(reader: Reader, { plan_id, state }: GoalRow): Promise<boolean> {
  if (state !== 'approved' || (await tallyTasks(reader, plan_id)).remaining > 0) return false;
  const unlanded = await reader.db
    .selectFrom('tasks')
    .select('id')
    .where('plan_id', '=', plan_id)
    .where('status', '=', 'complete')
    .where('result_commit', 'is not', null)
    .where('landed_commit', 'is', null)
    .executeTakeFirst();
  return unlanded === undefined;
}

/** The goals whose plans are yet to be approved: all of them, or the one of this plan. */
export function openGoals(reader: Reader, planId?: string) {
  const open = selectGoals(reader).where('state', '<>', 'approved');
  return (planId === undefined ? open : open.where('plan_id', '=', planId)).execute();
}

/** Whether a living runner has a planner at work on the goal. */
export function isBeingPlanned(ctx: Context, goal: GoalRow, now: number): boolean {
  return goal.expires_at !== null && goal.expires_at > now && !hasDied(ctx, goal);
}

/** Takes the goal for this process to plan. Undefined if it needs no planner any more. */
export function takeGoal(
  ctx: Context,
  planId: string,
  isPreapproved: boolean,
): Promise<GoalRow | undefined> {
  return ctx.write(async (tx) => {
    const [goal] = await openGoals(tx, planId);
    if (goal?.state !== 'planning' || isBeingPlanned(ctx, goal, tx.now)) return undefined;
    const lease = { lease_id: randomId('lease'), ...thisProcess(ctx), expires_at: tx.now + LEASE };
    return patchGoal(tx, goal, {
      ...lease,
      is_preapproved: isPreapproved ? 1 : goal.is_preapproved,
    });
  });
}

/** Holds a goal that was taken while the work runs. Its signal aborts if the goal is lost. */
export async function whilePlanning<T>(
  ctx: Context,
  goal: GoalRow,
  work: (lost: AbortSignal) => Promise<T>,
): Promise<T> {
  const renew = async (tx: Tx, expires_at: number) => {
    const held = await findHeldGoal(tx, goal);
    if (held) await patchGoal(tx, held, { expires_at });
    return held !== undefined;
  };
  try {
    return await whileRenewing(ctx, { what: 'Holding a goal', duration: LEASE, renew }, work);
  } finally {
    await ctx.write(async (tx) => {
      if (await findHeldGoal(tx, goal)) await release(tx, goal);
    });
  }
}

async function findHeldGoal(reader: Reader, { plan_id, lease_id }: GoalRow) {
  const goal = await findGoal(reader, plan_id);
  return goal?.lease_id === lease_id ? goal : undefined;
}

/** The goal as it is now, for a write that only its holder may make. */
export async function requireHeldGoal(tx: Tx, taken: GoalRow): Promise<GoalRow> {
  const goal = await findHeldGoal(tx, taken);
  if (goal) return goal;
  throw refused('GOAL_TAKEN', 'The plan was archived, or another run has taken its goal over.');
}

async function release(tx: Tx, goal: GoalRow): Promise<GoalRow> {
  await setPlannerWorktree(tx, goal.plan_id, null);
  return patchGoal(tx, goal, NO_LEASE);
}

/** Puts a valid draft in the inbox, or approves it if the person said so beforehand. */
export function acceptDraft(ctx: Context, taken: GoalRow, draft: DraftView, remark?: string) {
  return ctx.write(async (tx) => {
    const released = await release(tx, await requireHeldGoal(tx, taken));
    const goal = await patchGoal(tx, released, NO_PROBLEMS);
    const { plan_id, round } = goal;
    await tx.emit({ type: 'plan.drafted', data: { plan_id, round, tasks: draft.tasks.length } });
    return goal.is_preapproved
      ? approveGoal(tx, goal, null)
      : askForApproval(tx, goal, draft, remark);
  });
}

export interface BrokenPlan {
  problems: string[];
  /** What the planner left in the plan file, which its next launch starts from. */
  file: string | null;
  /** The planner says that it cannot plan this, so asking it again is pointless. */
  hasGivenUp: boolean;
}

/** Leaves the goal for the planner's next launch, or for a person once the returns are spent. */
export function refuseDraft(ctx: Context, taken: GoalRow, broken: BrokenPlan): Promise<GoalRow> {
  const { problems, file, hasGivenUp } = broken;
  return ctx.write(async (tx) => {
    const released = await release(tx, await requireHeldGoal(tx, taken));
    const goal = await patchGoal(tx, released, {
      broken_plans: released.broken_plans + 1,
      problems: toJson(problems),
      broken_file: file,
    });
    await tx.emit({ type: 'plan.refused', data: { plan_id: goal.plan_id, problems } });
    return hasGivenUp || goal.broken_plans > MOST_RETURNS ? askForHelp(tx, goal) : goal;
  });
}
