import { type SqlBool, sql } from 'kysely';
import type { Context, Tx } from '../../engine/context.ts';
import { listSome, plural } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import { OFFERED, type TaskRow, type WorkerRow } from '../../store/schema/queue.ts';
import { compiled, type Db, lockingRows, type Reader } from '../../store/sql.ts';
import { summariseTasks, tallyTasks } from './listing.ts';
import { describeRoute, FIRST_REFUSAL, OPEN_ROUTE, workerSuits } from './rules.ts';
import { findOverlap, heldScopes, NO_SCOPE, parkOverlapping } from './scopes.ts';
import { presentWorkers } from './workers.ts';

type Position = Pick<TaskRow, 'priority' | 'seq'>;

const FRONT: Position = { priority: -1, seq: 0 };

function offeredAfter(db: Db, { route, priority, seq }: Position & { route: string }) {
  return db
    .selectFrom('tasks')
    .selectAll()
    .where(sql.raw<SqlBool>(OFFERED))
    .where('route', '=', route)
    .where(sql<SqlBool>`(priority, seq) > (${priority}, ${seq})`)
    .orderBy('priority')
    .orderBy('seq')
    .limit(1);
}

const peekOnRoute = compiled(offeredAfter);

const lockOnRoute = compiled((db, from: Position & { route: string }, kind) =>
  lockingRows(offeredAfter(db, from), kind, 'skip'),
);

const routeAfter = compiled((db, { route }: { route: string }) =>
  db
    .selectFrom('tasks')
    .select('route')
    .where(sql.raw<SqlBool>(OFFERED))
    .where('route', '>', route)
    .orderBy('route')
    .limit(1),
);

/** Every worker looks at the front of the open route: before its transaction, and again in it. */
const OPEN_FRONT = { route: OPEN_ROUTE, ...FRONT };
export const PEEK_AT_FRONT = peekOnRoute.lookup(OPEN_FRONT);
export const LOCK_FRONT = lockOnRoute.lookup(OPEN_FRONT);

/** The distinct routes of the tasks on offer, found by one index lookup each rather than a scan. */
export async function routesOnOffer(reader: Reader): Promise<string[]> {
  const routes: string[] = [];
  for (;;) {
    const [next] = await routeAfter(reader, { route: routes.at(-1) ?? OPEN_ROUTE });
    if (!next) return routes;
    routes.push(next.route);
  }
}

async function routesFor(reader: Reader, worker: WorkerRow): Promise<string[]> {
  const isPlain = worker.category === null && fromJson(worker.capabilities).length === 0;
  const special = isPlain ? [] : await routesOnOffer(reader);
  return [OPEN_ROUTE, ...special.filter((route) => workerSuits(worker, route))];
}

async function firstAfter(reader: Reader, routes: string[], from: Position, head = peekOnRoute) {
  const heads: TaskRow[] = [];
  for (const route of routes) {
    heads.push(...(await head(reader, { route, priority: from.priority, seq: from.seq })));
  }
  return heads.sort((a, b) => a.priority - b.priority || a.seq - b.seq)[0];
}

/** The task at the front of the queue for this worker, before scopes and past failures count. */
export async function peekAtQueue(reader: Reader, worker: WorkerRow) {
  return firstAfter(reader, await routesFor(reader, worker), FRONT);
}

/**
 * The task that this worker should take: by priority, then age. A shared writer cannot judge scopes,
 * so it gives up on meeting one, and its caller tries again exclusively.
 */
export async function pickTask(tx: Tx, worker: WorkerRow): Promise<TaskRow | undefined> {
  const routes = await routesFor(tx, worker);
  let failedBefore: TaskRow | undefined;
  for (let from = FRONT; ; ) {
    const task = await firstAfter(tx, routes, from, lockOnRoute);
    if (!task) return failedBefore;
    from = task;

    if (task.scope !== NO_SCOPE) {
      if (!tx.isExclusive) return undefined;
      const held = await heldScopes(tx);
      if (findOverlap(held, task.scope)) {
        await parkOverlapping(tx, task, held);
        continue;
      }
    }

    const rivals = await untriedWorkersFor(tx, task, worker, tx.now);
    if (rivals.length === 0) return task;
    // This worker has failed the task, so it gets it only if nothing else is ready, and only once
    // idle workers have had time to take it. Withholding it for good would stall it if they never
    // ask.
    const isKeptForRival =
      tx.now < task.updated_at + FIRST_REFUSAL && rivals.some((r) => !r.is_busy);
    if (!isKeptForRival) failedBefore ??= task;
  }
}

/** The present workers that suit the task and have not failed it. Empty unless this worker has. */
export async function untriedWorkersFor(
  reader: Reader,
  task: TaskRow,
  worker: WorkerRow,
  now: number,
) {
  const failedBy = fromJson(task.failed_by);
  if (!failedBy.includes(worker.id)) return [];
  const present = await presentWorkers(reader, now);
  return present.filter((other) => !failedBy.includes(other.id) && workerSuits(other, task.route));
}

/** Why the queue has nothing for this worker, and whether it is worth asking again. */
export async function explainIdleness(ctx: Context, worker: WorkerRow) {
  const { total, remaining, byStatus } = await tallyTasks(ctx.store);
  if (total === 0) return { remaining, reason: 'There are no tasks. Add one with enqueue_task.' };
  if (remaining === 0) return { remaining, reason: 'Every task is finished.' };

  const held = byStatus.in_progress + byStatus.verifying;
  const stopped = byStatus.blocked + byStatus.escalated;
  const [waiting] = await summariseTasks(ctx.store, { ready: false }, 1);
  const routes = (await routesOnOffer(ctx.store)).filter((route) => !workerSuits(worker, route));
  const sentences = [
    'No task is ready for you.',
    await describeKeptTask(ctx, worker),
    routes.length > 0 &&
      `Ready tasks need a worker with ${listSome(routes.map(describeRoute), 3)}.`,
    waiting && `${waiting.task.task_id} ${waiting.task.reason}.`,
    held > 0 &&
      `${plural(held, 'task is', 'tasks are')} being worked on; wait_seconds waits for more.`,
    stopped > 0 && `${plural(stopped, 'task is', 'tasks are')} blocked or escalated.`,
  ];
  return { remaining, reason: sentences.filter(Boolean).join(' ') };
}

async function describeKeptTask(ctx: Context, worker: WorkerRow): Promise<string | undefined> {
  const task = await peekAtQueue(ctx.store, worker);
  const [rival] = task
    ? await untriedWorkersFor(ctx.store, task, worker, await ctx.store.now())
    : [];
  if (!task || !rival) return undefined;
  return `${task.id}, which you failed, is kept for ${rival.id} for a few seconds; then ask again.`;
}
