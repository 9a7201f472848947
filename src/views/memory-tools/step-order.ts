import {
  changePlan,
  changeTask,
  lockTask,
  patchTask,
  relink,
  removeLinks,
  requirePlan,
} from '../../core/tasks/api.ts';
import type { Tx } from '../../engine/context.ts';

/** Puts all of a plan's steps in this order. They trade their ages, so the queue offers them so too. */
export async function orderSteps(tx: Tx, planId: string, ids: readonly string[]): Promise<void> {
  const steps = tx.db.selectFrom('tasks').select(['id', 'seq']).where('plan_id', '=', planId);
  const rows = await steps.orderBy('seq').execute();
  const moved = rows.flatMap(({ id, seq }, index) =>
    ids[index] === id ? [] : { id: ids[index] ?? id, seq },
  );
  if (moved.length === 0) return;
  // No two tasks may share an age even for a moment, so each passes through its negative.
  for (const sign of [-1, 1]) {
    for (const { id, seq } of moved)
      await patchTask(tx, await lockTask(tx, id), { seq: sign * seq });
  }
  // Its event is what tells open pages.
  await changePlan(tx, await requirePlan(tx, planId), {});
}

/** Takes a cancelled step out of its plan. What was to come after it no longer waits for it. */
export async function detachStep(tx: Tx, taskId: string): Promise<void> {
  const link = { needs_id: taskId, kind: 'after' } as const;
  const links = tx.db.selectFrom('links').select('task_id');
  const waiting = await links.where((row) => row.and(link)).execute();
  await removeLinks(tx, link);
  await relink(
    tx,
    waiting.map(({ task_id }) => task_id),
  );
  await changeTask(tx, await lockTask(tx, taskId), { plan_id: null });
}
