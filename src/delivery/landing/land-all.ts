import { archiveOldWork, requirePlan, requireTask } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import { BatonError, refused } from '../../kernel/errors.ts';
import { listSome } from '../../kernel/text.ts';
import { resolveCommit } from '../../repo/git.ts';
import { cleanWorktrees } from './cleaning.ts';
import { asPassenger, type Delivery, findDelivery, gatherDeliveries } from './deliveries.ts';
import { followedBranch, followGit } from './following.ts';
import { IntegrationBranch, type IntegrationChoice } from './integration.ts';
import { describeLanding, Lander, obstacleTo } from './lander.ts';
import { adviseOnMerge } from './merge-advice.ts';
import { branchNotices } from './notices.ts';
import { isObjectionToPush } from './remote.ts';
import { boardingOrder } from './train.ts';
import { type Followed, hasLanded, type Landing } from './views.ts';

export interface LandRequest extends IntegrationChoice {
  task_ids: string[];
  plan_id?: string | undefined;
  from?: string | undefined;
  force: boolean;
  dry_run: boolean;
}

/** Lands the named tasks, or all complete work, each after whatever it builds on. */
export async function landAll(ctx: Context, request: LandRequest) {
  const planId = request.plan_id && (await requirePlan(ctx.store, request.plan_id)).id;
  const branch = await IntegrationBranch.open(ctx, request, planId);
  await followGit(ctx);
  // A branch that has to be rebuilt has work to land again, although none is waiting yet.
  const hasWork = (await unlandedTasks(ctx, planId)).length > 0;
  const isThere = await resolveCommit(ctx.repository.root, `refs/heads/${branch.name}`);
  const follows =
    isThere !== undefined && followedBranch(await ctx.settings(), branch.name) !== undefined;
  const isDue = hasWork || follows || (await branchNotices(ctx, branch.name)).cautions.length > 0;
  if (!request.dry_run && isDue) await branch.establish(request.from);
  const named = await namedTasks(ctx, request.task_ids);
  const wanted = request.task_ids.length > 0 ? named : await unlandedTasks(ctx, planId);
  const deliveries = await gatherDeliveries(ctx.store, wanted);
  // Landing everything asks for work that a moved branch lost, but not for what was reverted.
  const dropped = deliveries.filter(({ removed }) => removed?.removal === 'dropped');
  const retried = [...named, ...dropped.map(({ task }) => task.id)];
  const done =
    request.dry_run || !isDue
      ? { landings: await preview(branch, deliveries, retried), followed: [] }
      : await landAndClean(ctx, branch, deliveries, { retried, force: request.force });
  const merge = await adviseOnMerge(ctx, branch.name);
  return { branch: branch.name, ...done, merge, ...(await branchNotices(ctx, branch.name)) };
}

interface Overrides {
  retried: string[];
  force: boolean;
}

async function preview(branch: IntegrationBranch, deliveries: Delivery[], retried: string[]) {
  const misplaced = await branch.destination.obstacles(deliveries.map(({ task }) => task));
  return deliveries.map((delivery) => {
    const { id } = delivery.task;
    const reason = obstacleTo(delivery, retried.includes(id)) ?? misplaced.get(id) ?? null;
    return describeLanding(delivery, reason ? 'waiting' : 'ready', { reason });
  });
}

async function landAndClean(
  ctx: Context,
  branch: IntegrationBranch,
  deliveries: Delivery[],
  overrides: Overrides,
): Promise<{ landings: Landing[]; followed: Followed[] }> {
  const lander = new Lander(ctx, branch);
  const followed: Followed[] = [];
  const catchUp = async (retry: boolean) => {
    const move = await lander.upstream.findMove({ retry });
    if (!move) return;
    ctx.progress({ message: `Merging ${move.name}` });
    const outcome = await lander.upstream.merge(move);
    if (outcome) followed.push(outcome);
  };
  try {
    await catchUp(true);
    const ids = deliveries.map(({ task }) => task.id);
    const { landings, objection } = await landInOrder(ctx, lander, ids, overrides);
    // The checks take time, and the followed branch may have moved on meanwhile.
    await catchUp(false);
    const taskIds = landings.filter(hasLanded).map(({ task_id }) => task_id);
    await ctx.attempt('Removing worktrees', () => cleanWorktrees(ctx, { taskIds }));
    await ctx.attempt('Archiving old work', () => archiveOldWork(ctx));
    if (objection) throw withLandings(objection, landings);
    return { landings, followed };
  } finally {
    await lander.close();
  }
}

/** A refused push fails the whole call, so its error has to say what became of each task. */
function withLandings({ kind, code, message, details }: BatonError, landings: Landing[]) {
  const outcomes = listSome(landings.map(({ task_id, outcome }) => `${task_id} ${outcome}`));
  return new BatonError(kind, code, `${message}\nTasks: ${outcomes}.`, { ...details, landings });
}

/**
 * Goes on until no task can be tried, as one may be waiting for a repair that completed later. An
 * objection to one task's push holds up no other, and the first is returned.
 */
async function landInOrder(
  ctx: Context,
  lander: Lander,
  ids: string[],
  overrides: Overrides,
): Promise<{ landings: Landing[]; objection: BatonError | undefined }> {
  const tried: Landing[] = [];
  let objection: BatonError | undefined;
  const obstacleOf = (one: Delivery) => obstacleTo(one, overrides.retried.includes(one.task.id));
  for (;;) {
    const untried: Delivery[] = [];
    for (const id of ids.filter((one) => tried.every(({ task_id }) => task_id !== one))) {
      const delivery = await findDelivery(ctx.store, id);
      if (delivery) untried.push(delivery);
    }
    const waiting = boardingOrder(untried.map((one) => asPassenger(one, obstacleOf(one))));
    const batch = await lander.nextBatch(waiting);
    if (batch.length === 0) {
      const describe = (one: Delivery) =>
        describeLanding(one, 'waiting', { reason: obstacleOf(one) ?? null });
      return { landings: [...tried, ...untried.map(describe)], objection };
    }
    ctx.progress({ message: `Landing ${listSome(batch)}`, done: tried.length, total: ids.length });
    try {
      tried.push(...(await lander.land(batch, overrides)));
    } catch (error) {
      const first = untried.find(({ task }) => task.id === batch[0]);
      if (!first || !isObjectionToPush(error)) throw error;
      objection ??= error;
      tried.push(describeLanding(first, 'refused', { reason: error.message }));
    }
  }
}

async function namedTasks(ctx: Context, given: string[]): Promise<string[]> {
  const ids: string[] = [];
  for (const name of given) {
    const { id, status, landed_commit } = await requireTask(ctx.store, name, 'task_ids');
    if (status !== 'complete') {
      const message = `${id} is ${status}, and only complete work lands. Finish it first.`;
      throw refused('NOT_COMPLETE', message, { task_id: id, status });
    }
    if (await findDelivery(ctx.store, id)) ids.push(id);
    else ctx.warn(landed_commit ? `${id} has landed already.` : `${id} changed nothing.`);
  }
  return ids;
}

async function unlandedTasks(ctx: Context, planId: string | undefined): Promise<string[]> {
  let query = ctx.store.db
    .selectFrom('tasks')
    .select('id')
    .where('status', '=', 'complete')
    .where('landed_commit', 'is', null)
    .where('result_commit', 'is not', null);
  if (planId !== undefined) query = query.where('plan_id', '=', planId);
  return (await query.orderBy('seq').execute()).map(({ id }) => id);
}
