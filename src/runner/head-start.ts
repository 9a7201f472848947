import { findSubmission, predecessorsOf } from '../core/tasks/api.ts';
import {
  type Delivery,
  gatherDeliveries,
  jobsOn,
  unlandedPredecessors,
} from '../delivery/landing/api.ts';
import type { Context } from '../engine/context.ts';
import { mergeTrees } from '../repo/bases.ts';
import { commitTree } from '../repo/snapshots.ts';
import type { TaskRow } from '../store/schema/queue.ts';
import type { Reader } from '../store/sql.ts';
import type { RunScope } from './scope.ts';

// A task need not wait while its prerequisites are being landed: it starts from their complete work.
// It still lands after them, and then only with what it changed since that start.

export interface HeadStart {
  /** The branch with that work merged in. Undefined if all that the task needs has landed. */
  commit: string | undefined;
  /** The tasks whose work it holds, and their submitted commits. */
  taskIds: string[];
  submitted: string[];
}

/** The tasks whose work only waits for its turn to land, or for other work that does. */
export function deliveriesUnderWay(scope: RunScope, deliveries: Delivery[]): Set<string> {
  const byTask = new Map(deliveries.map((delivery) => [delivery.task.id, delivery]));
  const isUnderWay = (id: string) => {
    const delivery = byTask.get(id);
    // Work that was done by hand may yet be refused, and a repair may change the work at will.
    const isDelivered =
      delivery?.job?.state === 'delivered' && !delivery.repair && !delivery.removed;
    return isDelivered && delivery.job?.target === scope.branch.name;
  };
  const underWay = deliveries.filter(({ task, after }) => [task.id, ...after].every(isUnderWay));
  return new Set(underWay.map(({ task }) => task.id));
}

/** A task that has been tried before waits, so that its saved work has only the branch to meet. */
export async function mayStartEarly(ctx: Context, scope: RunScope, taskId: string) {
  return !scope.deniedHeadStarts.has(taskId) && (await jobsOn(ctx.store, taskId)).length === 0;
}

/** Undefined if the task has to wait for a prerequisite to land. */
export async function findHeadStart(
  ctx: Context,
  scope: RunScope,
  task: TaskRow,
): Promise<HeadStart | undefined> {
  const unlanded = await unlandedPredecessors(ctx.store, task);
  const deliveries = await gatherDeliveries(ctx.store, unlanded);
  if (deliveries.length === 0) return { commit: undefined, taskIds: [], submitted: [] };
  const isUnderWay = deliveriesUnderWay(scope, deliveries).size === deliveries.length;
  if (!isUnderWay || !(await mayStartEarly(ctx, scope, task.id))) return undefined;

  const commit = await tipWith(ctx, scope, deliveries);
  if (commit)
    return {
      commit,
      taskIds: unlanded,
      submitted: deliveries.flatMap(({ task }) => task.result_commit ?? []),
    };
  scope.deniedHeadStarts.add(task.id);
  return undefined;
}

/** A commit of the branch with this work merged in. Undefined if some of it will not merge. */
export async function tipWith(ctx: Context, scope: RunScope, deliveries: Delivery[]) {
  // Read after the deliveries, so that it has whatever they lack for having just landed.
  let commit: string | undefined = await scope.branch.tip();
  for (const delivery of deliveries) commit &&= await addWork(ctx, scope, commit, delivery);
  return commit;
}

/** False if a prerequisite has been done again, or has left the branch, since the start was found. */
export async function isCurrent(reader: Reader, task: TaskRow, { submitted }: HeadStart) {
  return (await predecessorsOf(reader, task)).every(
    ({ result_commit: work, landed_commit }) => !work || landed_commit || submitted.includes(work),
  );
}

/** Undefined if the work conflicts, or this clone cannot get it. */
async function addWork(ctx: Context, { branch }: RunScope, ours: string, delivery: Delivery) {
  const { root } = ctx.repository;
  const { task, commit: theirs, job } = delivery;
  // Not git's own merge base: the work may have had a head start on other work that has landed since.
  const ancestor = (await findSubmission(ctx.store, task.submission_id))?.base;
  const isAtHand =
    ancestor && (await branch.obtain(theirs, job)) && (await branch.obtain(ancestor, undefined));
  if (!isAtHand) return undefined;
  if (ancestor === ours) return theirs;
  const merged = await mergeTrees(root, { ancestor, ours, theirs }).catch(() => undefined);
  if (!merged || merged.unmerged.length > 0) return undefined;
  const message = `Merge ${task.id}, which is being landed\n`;
  const time = task.completed_at ?? task.created_at;
  return commitTree(root, merged.tree, { parents: [ours, theirs], message, time });
}
