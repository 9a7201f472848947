import { isHandedIn, isHeld } from '../../../core/lifecycle.ts';
import {
  addLinks,
  dependentsOf,
  lockTask,
  markLanded,
  type Reversal,
  recallTask,
  recountWaits,
  requireTask,
  revertTask,
  saveHeldWork,
  type WorkByClaim,
} from '../../../core/tasks/api.ts';
import type { Context, Tx } from '../../../engine/context.ts';
import { refused } from '../../../kernel/errors.ts';
import { listSome } from '../../../kernel/text.ts';
import { ownGit } from '../../../repo/own-git.ts';
import type { TaskRow } from '../../../store/schema/queue.ts';
import { cleanWorktrees } from '../cleaning.ts';
import { followGit } from '../following.ts';
import { IntegrationBranch } from '../integration.ts';
import { findLanding, forgetLanding, knownBranches } from '../records.ts';
import { repairOf, repairsOf } from '../repairs.ts';
import { Trial, type TrialResult } from '../trial.ts';
import { withLandingTurn } from '../turns.ts';
import { upstreamOf } from '../upstream/repairs.ts';
import { historyOf } from './history.ts';
import { type LandedChange, landedChanges } from './landed-changes.ts';
import type { RevertRequest, RevertResult } from './operation.ts';
import { queueRevertTask } from './revert-tasks.ts';
import { Undoing, type UndoRequest } from './undoing.ts';

/** What a revert takes out, with each task's own landings. */
type Removal = UndoRequest & { changesOf: Map<string, LandedChange[]> };

/**
 * Takes a task's work out of its branch. The branch moves first and the tasks after, so a revert
 * that is killed in between is finished by repeating it: it then finds nothing left to undo.
 */
export async function revert(ctx: Context, request: RevertRequest): Promise<RevertResult> {
  const task = await requireTask(ctx.store, request.task_id);
  const repeat = await findEarlierRevert(ctx, task);
  if (repeat) return repeat;
  const branch = await branchOf(ctx, task, request);
  await branch.establish(undefined);
  return withLandingTurn(ctx, branch.name, async () => {
    await followGit(ctx);
    const named = await requireTask(ctx.store, task.id);
    return (
      (await findEarlierRevert(ctx, named)) ??
      takeOut(ctx, branch, await planRemoval(ctx, named, branch, request))
    );
  });
}

/** Throws unless the task has landed work, or has had it reverted already. */
async function findEarlierRevert(ctx: Context, task: TaskRow): Promise<RevertResult | undefined> {
  const details = { task_id: task.id, status: task.status };
  const upstream = await upstreamOf(ctx.store, task);
  if (upstream) {
    const message = `${task.id} only merged ${upstream.name} in. Revert the change there instead.`;
    throw refused('IS_A_REPAIR', message, details);
  }
  const repaired = repairOf(task)?.repairs;
  if (repaired) {
    throw refused(
      'IS_A_REPAIR',
      `${task.id} only made ${repaired} land. Revert that task instead.`,
      details,
    );
  }
  const { revert: last, landings } = await historyOf(ctx.store, task.id);
  if (landings.length > 0) return undefined;
  if (last) {
    const { branch, commit, revert_task } = last;
    const tasks = { reverted: [], waiting: [] };
    return {
      task_id: task.id,
      outcome: 'already_reverted',
      branch,
      commit,
      revert_task,
      reason: null,
      ...tasks,
    };
  }
  const advice = isHandedIn(task) ? '`baton revise` sends it back' : '`baton cancel` drops it';
  throw refused(
    'NOT_LANDED',
    `${task.id} has landed nothing, so there is nothing to revert. ${advice}.`,
    details,
  );
}

async function branchOf(ctx: Context, task: TaskRow, { into, remote }: RevertRequest) {
  const name = into ?? (await findLanding(ctx.store, task.id))?.branch;
  const known = (await knownBranches(ctx.store)).find((branch) => branch.name === name);
  const choice = { into: name, remote: remote ?? known?.remote ?? undefined };
  return IntegrationBranch.open(ctx, choice, task.plan_id ?? undefined);
}

async function planRemoval(
  ctx: Context,
  named: TaskRow,
  branch: IntegrationBranch,
  request: RevertRequest,
): Promise<Removal> {
  const changesOf = new Map([[named.id, await landedChanges(ctx, named)]]);
  const home = (await findLanding(ctx.store, named.id))?.branch;
  if (
    changesOf.get(named.id)?.length === 0 ||
    (named.landed_commit !== null && home !== branch.name)
  ) {
    const message = `The work of ${named.id} did not land on ${branch.name}. Name its branch with --into.`;
    throw refused('NOT_ON_BRANCH', message, { task_id: named.id, branch: home ?? null });
  }
  const tasks = [named];
  const standing: string[] = [];
  for (const dependent of await dependentsOf(ctx.store, named.id)) {
    const changes = await landedChanges(ctx, dependent);
    if (changes.length === 0) continue;
    tasks.push(dependent);
    changesOf.set(dependent.id, changes);
    if (!(await findLanding(ctx.store, dependent.id))?.removal) standing.push(dependent.id);
  }
  if (standing.length > 0 && !request.with_dependents) {
    throw refused(
      'HAS_LANDED_DEPENDENTS',
      `Landed work builds on ${named.id}: ${listSome(standing, 20)}. Nothing was reverted. ` +
        'Add --with-dependents to take that out too.',
      { task_id: named.id, dependents: standing },
    );
  }
  const changes = [...changesOf.values()].flat().sort((a, b) => b.position - a.position);
  return { named, tasks, changes, changesOf, reason: request.reason ?? null };
}

async function takeOut(ctx: Context, branch: IntegrationBranch, removal: Removal) {
  const { named, tasks, reason } = removal;
  const undoing = new Undoing(ctx, removal);
  const trial = new Trial(ctx, branch);
  ctx.progress({ message: `Checking ${branch.name} without ${named.id}` });
  const result = await trial.land(undoing).finally(() => trial.close());
  const failed = await prepareForAgent(ctx, result, undoing);

  const taskIds = tasks.map(({ id }) => id);
  await ctx.attempt('Removing worktrees', () => cleanWorktrees(ctx, { taskIds }));
  const saved = await saveHeldWork(ctx, await dependentsOf(ctx.store, named.id));
  return ctx.write(async (tx): Promise<RevertResult> => {
    const revert_task = failed
      ? await queueRevertTask(tx, { ...removal, ...failed, branch: branch.name })
      : null;
    const commit = result.outcome === 'landed' ? result.commit : null;
    const facts = { branch: branch.name, commit, revert_task };
    const waiting = await requeueAll(tx, removal, { ...facts, reason, named: named.id }, saved);
    const outcome = failed ? 'handed_to_agent' : 'reverted';
    const why = failed?.failure.reason ?? null;
    return { task_id: named.id, outcome, ...facts, reason: why, reverted: taskIds, waiting };
  });
}

/** Keeps the half-done revert from git's garbage collection, if an agent has to finish it. */
async function prepareForAgent(ctx: Context, result: TrialResult, { draft }: Undoing) {
  if (result.outcome !== 'failed' || draft === undefined) return undefined;
  // A check that was stopped has shown nothing about the revert.
  ctx.signal.throwIfAborted();
  await ownGit(ctx.repository.root, ['update-ref', `refs/baton/reverts/${draft}`, draft]);
  return { failure: result.failure, start: draft };
}

/** Queues the reverted tasks again, and returns the dependents that go back to waiting for them. */
async function requeueAll(
  tx: Tx,
  { named, changesOf }: Removal,
  reversal: Omit<Reversal, 'landings'>,
  saved: WorkByClaim,
): Promise<string[]> {
  for (const [id, changes] of changesOf) {
    await retireRepairs(tx, id);
    const landings = changes.map(({ to }) => to);
    await revertTask(tx, await lockTask(tx, id), { ...reversal, landings }, saved);
  }
  if (reversal.revert_task !== null) {
    await addLinks(tx, [{ task_id: named.id, needs_id: reversal.revert_task, kind: 'after' }]);
    await recountWaits(tx, [named.id]);
  }
  const others = (await dependentsOf(tx, named.id)).filter(({ id }) => !changesOf.has(id));
  for (const task of others.filter((other) => isHeld(other) || isHandedIn(other))) {
    await recallTask(tx, task, named.id, saved);
  }
  return others.filter(({ status }) => status !== 'cancelled').map(({ id }) => id);
}

/** A repair's work went out with its task's, and must not be missed on the branch and landed again. */
async function retireRepairs(tx: Tx, taskId: string): Promise<void> {
  for (const task of await repairsOf(tx, taskId)) {
    const landing = await findLanding(tx, task.id);
    if (landing?.removal) await markLanded(tx, task.id, landing.commit_id);
    await forgetLanding(tx, { task });
  }
}
