import type { Tx } from '../../engine/context.ts';
import { refused } from '../../kernel/errors.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import { createTasks } from './create.ts';
import type { NewTask } from './fields.ts';
import { requirePlan } from './plans/records.ts';
import { findTask, lockTask, requireTask } from './tasks.ts';

export interface Enqueued {
  task: TaskRow;
  isNew: boolean;
}

/** Adds one task whose links are named as people name them. A repeat of its id adds nothing. */
export async function enqueue(tx: Tx, input: NewTask): Promise<Enqueued> {
  const existing = input.task_id === undefined ? undefined : await findTask(tx, input.task_id);
  if (existing) {
    if (existing.description !== input.description) {
      tx.ctx.warn(`${existing.id} exists with another description, and was left as it is.`);
    }
    return { task: existing, isNew: false };
  }

  const parent =
    input.parent === undefined ? undefined : await requireTask(tx, input.parent, 'parent');
  if (parent) assertOpenForSubtasks(parent);
  const plan = input.plan_id === undefined ? undefined : await requirePlan(tx, input.plan_id);
  const [id = ''] = await createTasks(tx, [
    {
      ...input,
      dependencies: await exactIds(tx, input.dependencies ?? [], input.task_id),
      parent: parent?.id,
      plan_id: plan?.id ?? parent?.plan_id ?? undefined,
      gate_dependency: input.gate_dependency ?? parent?.gate ?? undefined,
    },
  ]);
  return { task: await lockTask(tx, id), isNew: true };
}

/**
 * Resolves dependencies to exact ids. A new task's own id is passed on unresolved, so that it is
 * later refused as a cycle and not as an unknown task.
 */
export async function exactIds(tx: Tx, dependencies: readonly string[], ownId?: string) {
  const ids: string[] = [];
  for (const given of dependencies) {
    const needed = given === ownId ? undefined : await requireTask(tx, given, 'dependencies');
    if (needed?.status === 'cancelled') {
      tx.ctx.warn(`${needed.id} is cancelled; what depends on it waits until it is retried.`);
    }
    ids.push(needed?.id ?? given);
  }
  return ids;
}

export function assertOpenForSubtasks(parent: TaskRow): void {
  if (parent.status !== 'complete' && parent.status !== 'cancelled') return;
  throw refused(
    'INVALID_TRANSITION',
    `parent: ${parent.id} is ${parent.status}, so it takes no subtasks. Leave parent out.`,
    { field: 'parent' },
  );
}
