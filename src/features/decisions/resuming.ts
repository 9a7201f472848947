import type { Tx } from '../../engine/context.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import { UNFINISHED_STATUSES } from '../queue/rules.ts';
import { requeueTask } from '../queue/transitions.ts';
import { openDecisions } from './records.ts';

/** Queues a blocked task again, unless it has asked something else that is still unanswered. */
export async function resumeIfAnswered(tx: Tx, task: TaskRow, note: string): Promise<void> {
  if (task.status !== 'blocked' || (await openDecisions(tx, task.id)).length > 0) return;
  const unfinished = await tx.db
    .selectFrom('clarifications')
    .innerJoin('tasks', 'tasks.id', 'clarifications.task_id')
    .select('tasks.id')
    .where('requesting_task_id', '=', task.id)
    .where('tasks.status', 'in', UNFINISHED_STATUSES)
    .executeTakeFirst();
  if (!unfinished) await requeueTask(tx, task, note);
}
