import { requirePlan, requireTask } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import { refused } from '../../kernel/errors.ts';
import { cleanWorktrees } from './cleaning.ts';
import { findDelivery, gatherDeliveries } from './deliveries.ts';
import { IntegrationBranch, type IntegrationChoice } from './integration.ts';
import { describeLanding, isRetriable, Lander } from './lander.ts';
import { hasLanded, type Landing } from './views.ts';

export interface LandRequest extends IntegrationChoice {
  task_ids: string[];
  plan_id?: string | undefined;
  from?: string | undefined;
  force: boolean;
  dry_run: boolean;
}

/** Lands the named tasks, or all complete work, each after whatever it builds on. */
export async function landAll(ctx: Context, request: LandRequest) {
  const branch = await IntegrationBranch.open(ctx, request);
  const named = await namedTasks(ctx, request.task_ids);
  const wanted = request.task_ids.length > 0 ? named : await unlandedTasks(ctx, request.plan_id);
  const deliveries = await gatherDeliveries(ctx.store, wanted);
  const ids = deliveries.map(({ task }) => task.id);
  if (request.dry_run || ids.length === 0) {
    const landings = deliveries.map((delivery) =>
      describeLanding(delivery, delivery.obstacle ? 'waiting' : 'ready', {
        reason: delivery.obstacle ?? null,
      }),
    );
    return { branch: branch.name, landings };
  }

  await branch.establish(request.from);
  const lander = new Lander(ctx, branch);
  try {
    const landings = await landInOrder(ctx, lander, ids, { named, force: request.force });
    const taskIds = landings.filter(hasLanded).map(({ task_id }) => task_id);
    await ctx.attempt('Removing worktrees', () => cleanWorktrees(ctx, { taskIds }));
    return { branch: branch.name, landings };
  } finally {
    await lander.close();
  }
}

/**
 * Repeats until a pass lands nothing, as a task may be waiting for a repair that completed later.
 */
async function landInOrder(
  ctx: Context,
  lander: Lander,
  ids: string[],
  { named, force }: { named: string[]; force: boolean },
): Promise<Landing[]> {
  const tried: Landing[] = [];
  for (let untried = ids; ; ) {
    const waiting: Landing[] = [];
    for (const id of untried) {
      const delivery = await findDelivery(ctx.store, id);
      if (!delivery) continue;
      const retry = named.includes(id);
      if (delivery.obstacle && !(retry && isRetriable(delivery))) {
        waiting.push(describeLanding(delivery, 'waiting', { reason: delivery.obstacle }));
        continue;
      }
      ctx.progress({ message: `Landing ${id}`, done: tried.length, total: ids.length });
      const landing = await lander.land(id, { retry, force });
      if (landing) tried.push(landing);
    }
    if (waiting.length === untried.length) return [...tried, ...waiting];
    untried = waiting.map(({ task_id }) => task_id);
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

async function unlandedTasks(ctx: Context, plan: string | undefined): Promise<string[]> {
  let query = ctx.store.db
    .selectFrom('tasks')
    .select('id')
    .where('status', '=', 'complete')
    .where('landed_commit', 'is', null)
    .where('result_commit', 'is not', null);
  if (plan !== undefined) {
    query = query.where('plan_id', '=', (await requirePlan(ctx.store, plan)).id);
  }
  return (await query.orderBy('seq').execute()).map(({ id }) => id);
}
