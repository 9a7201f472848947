import { type SqlBool, sql } from 'kysely';
import type { Tx } from '../../engine/context.ts';
import { fromJson } from '../../store/json.ts';
import { OFFERED, type TaskRow, type WorkerRow } from '../../store/schema/queue.ts';
import { compiled, type Db, lockingRows, type Reader } from '../../store/sql.ts';
import { FIRST_REFUSAL, OPEN_ROUTE, workerSuits } from './rules.ts';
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
    .limit(sql.lit(1));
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
    .limit(sql.lit(1)),
);

/** Hops through the index from one route to the next, however many tasks each has. */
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

    const rivals = await freshWorkersFor(tx, task, worker, tx.now);
    if (rivals.length === 0) return task;
    // It goes to the back for this worker, but no further: a rival that never asks must not stall it.
    const isKeptForRival =
      tx.now < task.updated_at + FIRST_REFUSAL && rivals.some((r) => !r.is_busy);
    if (!isKeptForRival) failedBefore ??= task;
  }
}

/** If this worker has failed the task: the others who are around, suit it, and have not. */
export async function freshWorkersFor(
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
