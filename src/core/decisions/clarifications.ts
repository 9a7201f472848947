import type { Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import { BatonError } from '../../kernel/errors.ts';
import { fromJson } from '../../store/json.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import { findTask, requireTask } from '../tasks/api.ts';
import { resumeIfAnswered } from './waiting.ts';

/**
 * The task on whose behalf this one was added. This runs for every task, so a text search spares
 * most of them the parsing of their context.
 */
function requesterOf(task: TaskRow | undefined): string | undefined {
  if (!task?.context.includes('"requesting_task"')) return undefined;
  const requester = fromJson(task.context).requesting_task;
  return ['string', 'number'].includes(typeof requester) ? String(requester) : undefined;
}

export async function noteClarification(tx: Tx, { task }: { task?: TaskRow | undefined }) {
  const given = requesterOf(task);
  if (!task || given === undefined) return;
  try {
    const requester = await requireTask(tx, given, 'context.requesting_task');
    const link = { requesting_task_id: requester.id };
    await tx.db
      .insertInto('clarifications')
      .values({ task_id: task.id, ...link })
      .onConflict((conflict) => conflict.column('task_id').doUpdateSet(link))
      .execute();
  } catch (error) {
    // A context is free-form and may come from an import, so a wrong name does not refuse the task.
    if (!(error instanceof BatonError) || error.kind === 'unavailable') throw error;
    tx.ctx.warn(`Finishing ${task.id} will unblock nothing. ${error.message}`);
  }
}

/** A cancelled clarification frees its requester too, which would otherwise wait for ever. */
export async function resumeRequester(
  tx: Tx,
  { task }: DomainEvent<'task.completed'> | DomainEvent<'task.cancelled'>,
): Promise<void> {
  if (!task || requesterOf(task) === undefined) return;
  const link = await tx.db
    .selectFrom('clarifications')
    .select('requesting_task_id')
    .where('task_id', '=', task.id)
    .executeTakeFirst();
  const requester = link && (await findTask(tx, link.requesting_task_id));
  if (requester)
    await resumeIfAnswered(tx, requester, `Its clarification ${task.id} is ${task.status}.`);
}
