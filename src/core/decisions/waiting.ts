import type { Context, Tx } from '../../engine/context.ts';
import type { DecisionRow } from '../../store/schema/decisions.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import { openDecisions } from '../inbox/api.ts';
import { isFinished, isHeld, UNFINISHED_STATUSES } from '../lifecycle.ts';
import {
  blockTask,
  type ClaimHints,
  cannotBecome,
  findCallersClaim,
  lockTask,
  requeueTask,
  requireTask,
  saveHeldWork,
  secureClaim,
  type WorkByClaim,
} from '../tasks/api.ts';

/** A task that is about to wait for an answer. */
export interface Asker {
  task: TaskRow;
  saved: WorkByClaim;
}

/** Saves the task's work, which needs git and so comes before the transaction that blocks it. */
export async function prepareToAsk(
  ctx: Context,
  taskId: string | undefined,
  hints: ClaimHints,
): Promise<Asker | undefined> {
  if (taskId === undefined) return undefined;
  const task = await requireTask(ctx.store, taskId);
  const claim = isHeld(task) ? await findCallersClaim(ctx, task, hints) : undefined;
  if (claim) {
    // A worker that has lost the task must not take it from its successor by asking about it.
    await secureClaim(ctx, task, claim);
    ctx.actor = claim.worker_id;
  }
  return { task, saved: await saveHeldWork(ctx, [task]) };
}

/** Takes the task out of the queue, and so frees its worker. */
export async function waitForAnswer(tx: Tx, asker: Asker, decision: DecisionRow): Promise<void> {
  const task = await lockTask(tx, asker.task.id);
  if (isFinished(task)) throw cannotBecome(task, 'blocked', 'Ask without task_id.');
  if (task.status === 'blocked' || task.status === 'escalated') return;
  const message = `waits for an answer to ${decision.id}: ${decision.summary}`;
  await blockTask(
    tx,
    task,
    { code: 'AWAITING_DECISION', message, decision_id: decision.id },
    asker.saved,
  );
}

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
