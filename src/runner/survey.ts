import { type SqlBool, sql } from 'kysely';
import { findOverlap, findTasks, heldClaims, heldScopes } from '../core/tasks/api.ts';
import {
  type Delivery,
  followGit,
  gatherDeliveries,
  removedLandings,
  repairOf,
  unlandedPredecessors,
} from '../delivery/landing/api.ts';
import type { Context } from '../engine/context.ts';
import { scopesOverlap } from '../kernel/globs.ts';
import { fromJson } from '../store/json.ts';
import { OFFERED, type TaskRow } from '../store/schema/queue.ts';
import type { JobRow } from '../store/schema/runner.ts';
import { deliveriesUnderWay, mayStartEarly } from './head-start.ts';
import type { RunScope } from './scope.ts';

/** Enough to find work for every idle worker past any likely number of tasks that must wait. */
const MOST_OFFERS = 200;

export interface Offer {
  task: TaskRow;
  /** Why the runner will not start it, although the queue would hand it out. */
  obstacle: string | undefined;
}

/** What there is to do at one moment. */
export interface Survey {
  offers: Offer[];
  deliveries: Delivery[];
}

/** `open` has the jobs that are running under a living runner, or are delivered. */
export async function surveyWork(ctx: Context, scope: RunScope, routes: string[], open: JobRow[]) {
  const { store } = ctx;
  await followGit(ctx);
  const tasks = await offeredTasks(ctx, scope, routes);
  // Work for another branch cannot conflict on this one, and this run would never see it land.
  const forBranch = open.filter(({ target }) => target === scope.branch.name);
  const inFlight = await findTasks(
    store,
    forBranch.map(({ task_id }) => task_id),
  );
  const unlanded = new Map<string, string[]>();
  for (const id of await withPrerequisites(ctx, tasks)) {
    const task = tasks.find((candidate) => candidate.id === id);
    if (task) unlanded.set(id, await unlandedPredecessors(store, task));
  }

  const own = forBranch.filter((job) => job.state === 'delivered');
  // Work that was done by hand is landed only when a task needs it. The rest is for `baton land`.
  const rebuilt = (await removedLandings(store)).filter(
    ({ branch, removal }) => branch === scope.branch.name && removal === 'rebuilt',
  );
  const needed = [...own, ...rebuilt].map(({ task_id }) => task_id);
  const gathered = await gatherDeliveries(store, [...needed, ...[...unlanded.values()].flat()]);
  const concerned = [...tasks, ...gathered.map(({ task }) => task)];
  const misplaced = await scope.branch.destination.obstacles(concerned);
  const deliveries = gathered.map((delivery) => ({
    ...delivery,
    obstacle: delivery.obstacle ?? misplaced.get(delivery.task.id),
  }));

  const underWay = deliveriesUnderWay(
    scope,
    gathered.filter(({ task }) => !misplaced.has(task.id)),
  );
  const stuck = deliveries.flatMap(({ task, obstacle }) =>
    obstacle && !underWay.has(task.id) ? task.id : [],
  );
  const waiting = new Set<string>();
  for (const [id, before] of unlanded) {
    if (before.length === 0) continue;
    const isEarly =
      before.every((one) => underWay.has(one)) && (await mayStartEarly(ctx, scope, id));
    if (!isEarly) waiting.add(id);
  }
  const running = open.filter(({ state }) => state === 'running').map(({ task_id }) => task_id);
  const onTheWay = inFlight.filter(({ id }) => running.includes(id) || !stuck.includes(id));
  const held = await heldScopes(store);
  const offers = tasks.map((task): Offer => {
    const before = unlanded.get(task.id) ?? [];
    if (waiting.has(task.id)) return { task, obstacle: `waits for ${before.join(', ')} to land` };
    if (misplaced.has(task.id)) return { task, obstacle: misplaced.get(task.id) };
    if (running.includes(task.id)) return { task, obstacle: 'is being saved' };
    const others = onTheWay.filter(({ id }) => !before.includes(id));
    const rival =
      findOverlap(held, task.scope)?.task_id ?? others.find((other) => collide(task, other))?.id;
    return { task, obstacle: rival && `waits for ${rival}, which changes the same files` };
  });
  return { offers, deliveries } satisfies Survey;
}

/** Whether the second to land would probably conflict with the first. */
export function collide(first: TaskRow, second: TaskRow): boolean {
  const conflicts = repairOf(first)?.conflicts ?? [];
  const isSameConflict = repairOf(second)?.conflicts.some((path) => conflicts.includes(path));
  return isSameConflict || scopesOverlap(fromJson(first.scope), fromJson(second.scope));
}

function offeredTasks(ctx: Context, { planId }: RunScope, routes: string[]): Promise<TaskRow[]> {
  let query = ctx.store.db
    .selectFrom('tasks')
    .selectAll()
    .where(sql.raw<SqlBool>(OFFERED))
    .where('route', 'in', routes);
  if (planId !== undefined) {
    // Fixes and repairs belong to whoever needs them, whichever plan they are in.
    const needed = sql<SqlBool>`(external_id like 'fix:%' or external_id like 'land:%')`;
    query = query.where((task) => task.or([task('plan_id', '=', planId), needed]));
  }
  return query.orderBy('priority').orderBy('seq').limit(MOST_OFFERS).execute();
}

async function withPrerequisites(ctx: Context, tasks: TaskRow[]): Promise<string[]> {
  if (tasks.length === 0) return [];
  const ids = tasks.map(({ id }) => id);
  const links = ctx.store.db.selectFrom('links').select('task_id').distinct();
  return (await links.where('task_id', 'in', ids).execute()).map(({ task_id }) => task_id);
}

/** Whether agents that were started by hand hold tasks that queued ones are waiting for. */
export async function isWaitingForOthers(ctx: Context, { planId }: RunScope, offers: Offer[]) {
  const held = (await heldClaims(ctx.store)).map(({ task_id }) => task_id);
  if (held.length === 0) return false;
  const scopes = await heldScopes(ctx.store);
  if (offers.some(({ task }) => findOverlap(scopes, task.scope))) return true;
  let dependents = ctx.store.db
    .selectFrom('links')
    .innerJoin('tasks', 'tasks.id', 'links.task_id')
    .select('tasks.id')
    .where('links.needs_id', 'in', held)
    .where('tasks.status', '=', 'queued');
  if (planId !== undefined) dependents = dependents.where('tasks.plan_id', '=', planId);
  return (await dependents.limit(1).executeTakeFirst()) !== undefined;
}
