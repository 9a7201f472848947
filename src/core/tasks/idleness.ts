import type { Context } from '../../engine/context.ts';
import { listSome, plural } from '../../kernel/text.ts';
import type { WorkerRow } from '../../store/schema/queue.ts';
import { summariseTasks, tallyTasks } from './listing.ts';
import { freshWorkersFor, peekAtQueue, routesOnOffer } from './picking.ts';
import { describeRoute, workerSuits } from './rules.ts';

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
  const [rival] = task ? await freshWorkersFor(ctx.store, task, worker, await ctx.store.now()) : [];
  if (!task || !rival) return undefined;
  return `${task.id}, which you failed, is kept for ${rival.id} for a few seconds; then ask again.`;
}
