import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { configuredChecks, type OwnCheckout, withOwnCheckout } from '../core/checks/api.ts';
import { setPlannerWorktree, tallyTasks } from '../core/tasks/api.ts';
import type { Context, Tx } from '../engine/context.ts';
import {
  acceptDraft,
  faultsOf,
  refuseDraft,
  requireHeldGoal,
  viewDraft,
} from '../extensions/goals/api.ts';
import { applyDraftFile, writeDraftFile } from '../extensions/trackers/api.ts';
import { messageOf } from '../kernel/errors.ts';
import { readTextIfPresent, realPath } from '../kernel/files.ts';
import { maskSecrets } from '../kernel/secrets.ts';
import { fromJson } from '../store/json.ts';
import type { GoalRow } from '../store/schema/goals.ts';
import type { Seat } from './board.ts';
import { type ErrandOutcome, runErrand } from './errand.ts';
import { declared } from './launch-outcome.ts';
import { composePlannerPrompt, PLAN_FILE } from './planner-prompt.ts';
import { FAILED } from './prompt.ts';
import type { RunScope } from './scope.ts';

export interface PlanningTry {
  seat: Seat;
  goal: GoalRow;
  title: string;
  signal: AbortSignal;
}

/** What a planner left behind. `file` is undefined if there is none, or it cannot be read. */
interface Handover {
  outcome: ErrandOutcome;
  file: string | undefined;
  unreadable?: string;
}

/**
 * Launches a planner once, on a goal that this process holds, and judges its plan. Returns the goal
 * as that leaves it, or why the launch does not count as a try.
 */
export async function tryPlanning(
  ctx: Context,
  scope: RunScope,
  attempt: PlanningTry,
): Promise<GoalRow | string> {
  const { goal } = attempt;
  const before = await writeDraftFile(ctx, goal.plan_id);
  const { outcome, file, unreadable } = await launchPlanner(
    ctx,
    scope,
    attempt,
    goal.broken_file ?? before,
  );
  if (outcome.kind === 'stopped') return 'its planner was stopped';
  if (outcome.kind === 'absent') return outcome.reason;
  const refuse = (problems: string[], hasGivenUp = false) =>
    refuseDraft(ctx, goal, {
      problems: problems.map(maskSecrets),
      file: file === before ? null : (file ?? null),
      hasGivenUp,
    });
  if (outcome.kind === 'failed') return refuse([outcome.reason]);
  const excuse = declared(FAILED, outcome.words);
  if (excuse !== undefined) return refuse([`The planner gave up: ${excuse}`], true);
  if (unreadable) return refuse([unreadable]);

  if (file?.trim() && file !== before) {
    const guard = (tx: Tx) => requireHeldGoal(tx, goal);
    const files = { planId: goal.plan_id, name: PLAN_FILE, before, after: file, guard };
    const problems = await applyDraftFile(ctx, files);
    if (problems.length > 0) return refuse(problems);
  }
  const draft = await viewDraft(ctx, goal.plan_id);
  const faults = faultsOf(draft);
  // The file has been taken in, so the next launch starts from the draft itself.
  if (faults.length > 0)
    return refuseDraft(ctx, goal, { problems: faults, file: null, hasGivenUp: false });
  const isUnchanged = goal.round > 1 && (await writeDraftFile(ctx, goal.plan_id)) === before;
  const remark = isUnchanged
    ? `The planner changed nothing. Its output is in ${outcome.log}.`
    : undefined;
  if (remark) scope.board.report({ tone: 'notice', message: remark });
  return acceptDraft(ctx, goal, draft, remark);
}

async function launchPlanner(
  ctx: Context,
  scope: RunScope,
  { seat, goal, title, signal }: PlanningTry,
  earlierFile: string | undefined,
): Promise<Handover> {
  const prompt = composePlannerPrompt({
    goal: goal.text,
    checks: configuredChecks(await ctx.settings()),
    comments: fromJson(goal.comments),
    problems: fromJson(goal.problems),
    hasFile: earlierFile !== undefined,
  });
  const planIn = async (checkout: OwnCheckout): Promise<Handover> => {
    const worktree = realPath(checkout.path);
    const path = join(worktree, PLAN_FILE);
    // The project may have a file of this name, which must not pass for the planner's.
    rmSync(path, { force: true });
    if (earlierFile !== undefined) writeFileSync(path, earlierFile);
    await ctx.write(async (tx) => {
      await requireHeldGoal(tx, goal);
      await setPlannerWorktree(tx, goal.plan_id, worktree);
    });
    const known = (await tallyTasks(ctx.store, goal.plan_id)).total;
    const attempt = goal.broken_plans + 1;
    const outcome = await runErrand(ctx, scope, seat, {
      role: 'planner',
      planId: goal.plan_id,
      title,
      worktree,
      prompt,
      output: {
        folder: `${goal.plan_id}/round-${goal.round}-${goal.lease_id}`,
        name: `attempt-${attempt}`,
      },
      env: { BATON_PLAN_FILE: path, BATON_RUN: String(goal.round), BATON_ATTEMPT: String(attempt) },
      signal,
      hasAnswered: async () =>
        readPlanFile(path).file !== earlierFile ||
        (await tallyTasks(ctx.store, goal.plan_id)).total > known,
    });
    return { outcome, ...readPlanFile(path) };
  };
  return withOwnCheckout(ctx, await scope.branch.tip(), planIn, { isForAgent: true });
}

function readPlanFile(path: string): Omit<Handover, 'outcome'> {
  try {
    return { file: readTextIfPresent(path)?.text };
  } catch (error) {
    return { file: undefined, unreadable: messageOf(error).replace(path, PLAN_FILE) };
  }
}
