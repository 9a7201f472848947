import { groupBy, unique } from '../../kernel/collections.ts';
import { clip, listSome, oneLine } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import type { LinkKind, TaskRow, WorkerRow } from '../../store/schema/queue.ts';
import type { Reader } from '../../store/sql.ts';
import { isHeld } from '../lifecycle.ts';
import { heldClaims } from './claims.ts';
import { type Prerequisite, prerequisitesOf } from './links.ts';
import { describeRoute, OPEN_ROUTE, workerSuits } from './rules.ts';
import { findOverlap, type HeldScope, heldScopes, NO_SCOPE } from './scopes.ts';

export type ReadinessRow = Pick<
  TaskRow,
  'id' | 'status' | 'waits' | 'gate' | 'plan_id' | 'scope' | 'route' | 'problem'
>;

export interface Readiness {
  ready: boolean;
  /** Why the task is not being worked on. A ready task has one if no known worker suits it. */
  reason: string | null;
  workerId: string | null;
  prerequisites: Prerequisite[];
}

interface QueueState {
  held: HeldScope[];
  holders: Map<string, string>;
  metGates: Set<string>;
  /** What the tasks of each plan that is archived or a draft wait for. */
  closedPlans: Map<string, string>;
  workers: Pick<WorkerRow, 'category' | 'capabilities'>[];
}

/** Whether each task is ready and if not why, in a few queries however many tasks there are. */
export async function readinessOf(reader: Reader, tasks: readonly ReadinessRow[]) {
  const ids = tasks.map(({ id }) => id);
  const links = groupBy(await prerequisitesOf(reader, ids), (link) => link.task_id);
  const queueState = await readQueueState(reader, tasks);
  return (task: ReadinessRow): Readiness => {
    const prerequisites = links.get(task.id) ?? [];
    const obstacle = findObstacle(task, prerequisites, queueState);
    const ready = task.status === 'queued' && obstacle === null;
    const isUnstaffed =
      ready &&
      task.route !== OPEN_ROUTE &&
      !queueState.workers.some((worker) => workerSuits(worker, task.route));
    const reason = isUnstaffed ? `needs a worker with ${describeRoute(task.route)}` : obstacle;
    return { ready, reason, workerId: queueState.holders.get(task.id) ?? null, prerequisites };
  };
}

/** A sentence on why this worker cannot have the task now, or undefined if it can. */
export async function whyNotClaimable(reader: Reader, task: TaskRow, worker: WorkerRow) {
  const { ready, reason, workerId } = (await readinessOf(reader, [task]))(task);
  if (workerId !== null) return `${task.id} is held by ${workerId}.`;
  if (task.status !== 'queued')
    return `${task.id} is ${task.status}${reason ? `: ${reason}` : '.'}`;
  if (!ready) return `${task.id} ${reason}.`;
  if (workerSuits(worker, task.route)) return undefined;
  return `${task.id} needs a worker with ${describeRoute(task.route)}.`;
}

async function readQueueState(reader: Reader, tasks: readonly ReadinessRow[]): Promise<QueueState> {
  const { db } = reader;
  const queued = tasks.filter((task) => task.status === 'queued');
  const waiting = queued.filter((task) => task.waits > 0);
  const when = async <Row>(isNeeded: boolean, load: () => Promise<Row[]>) =>
    isNeeded ? load() : [];
  const claims = await when(tasks.some(isHeld), () => heldClaims(reader));
  const gates = await when(
    waiting.some((task) => task.gate !== null),
    () => db.selectFrom('met_gates').select('gate').execute(),
  );
  const plans = await when(
    waiting.some((task) => task.plan_id !== null),
    () =>
      db
        .selectFrom('plans')
        .select(['id', 'archived_at'])
        .where((plan) => plan('archived_at', 'is not', null).or('is_draft', '=', 1))
        .execute(),
  );
  return {
    holders: new Map(claims.map((claim) => [claim.task_id, claim.worker_id])),
    metGates: new Set(gates.map(({ gate }) => gate)),
    closedPlans: new Map(
      plans.map(({ id, archived_at }) => [
        id,
        archived_at === null ? 'its draft plan to be approved' : 'its archived plan to be reopened',
      ]),
    ),
    held: await when(
      queued.some((task) => task.scope !== NO_SCOPE),
      () => heldScopes(reader),
    ),
    workers: await when(
      queued.some((task) => task.route !== OPEN_ROUTE),
      () => db.selectFrom('workers').select(['category', 'capabilities']).distinct().execute(),
    ),
  };
}

function findObstacle(task: ReadinessRow, prerequisites: Prerequisite[], around: QueueState) {
  if (task.status === 'complete' || isHeld(task)) return null;
  if (task.status === 'in_review') return 'waits for review';
  if (task.status !== 'queued') {
    const message = fromJson(task.problem)?.message;
    return message ? clip(oneLine(message), 200) : null;
  }
  if (task.waits > 0) return `waits for ${describeWaits(task, prerequisites, around).join('; ')}`;
  const overlap = findOverlap(around.held, task.scope);
  if (!overlap) return null;
  return `waits for ${overlap.task_id}, held by ${overlap.worker_id}, whose scope overlaps`;
}

const LINK_WORDS: Record<LinkKind, (tasks: string) => string> = {
  after: (tasks) => tasks,
  inherited: (tasks) => `${tasks}, through its parent`,
  subtask: (tasks) => `its subtasks ${tasks}`,
  fix: (tasks) => `${tasks} to fix a check that was already failing`,
};

function describeWaits(task: ReadinessRow, prerequisites: Prerequisite[], around: QueueState) {
  const unmet = prerequisites.filter((link) => link.is_unmet);
  const label = ({ needs_id, status }: Prerequisite) =>
    status === 'queued' || status === 'in_progress' ? needs_id : `${needs_id} (${status})`;
  const waits = unique(unmet.map((link) => link.kind)).map((kind) =>
    LINK_WORDS[kind](listSome(unmet.filter((link) => link.kind === kind).map(label), 3)),
  );
  if (task.gate !== null && !around.metGates.has(task.gate)) waits.push(`gate ${task.gate}`);
  const plan = around.closedPlans.get(task.plan_id ?? '');
  return plan ? [...waits, plan] : waits;
}
