import { PASSED } from './project.ts';

/** The work loop in short, over anything that has `call`: a hub or an MCP client. */
export function queueOf(door) {
  return {
    call: door.call,
    close: door.close,
    add: (task_id: string, fields = {}) =>
      door.call('enqueue_task', { task_id, description: `Do ${task_id}`, ...fields }),
    take: (worker_id = 'worker', fields = {}) =>
      door.call('dequeue_task', { worker_id, ...fields }),
    finish: (task_id: string, fields = {}) =>
      door.call('complete_task', { task_id, verification: PASSED, ...fields }),
    fail: (task_id: string, fields = {}) =>
      door.call('complete_task', {
        task_id,
        status: 'failed',
        error: { message: 'Stuck' },
        ...fields,
      }),
    get: (task_id: string) => door.call('get_task', { task_id }),
    set: (task_id: string, status: string, fields = {}) =>
      door.call('update_task_status', { task_id, status, ...fields }),
  };
}

/** Takes and finishes tasks until none is ready, and returns their ids in order. */
export async function drain(queue, worker = 'worker', fields = {}) {
  const order = [];
  for (;;) {
    const { task_id } = await queue.take(worker, fields);
    if (task_id === null) return order;
    await queue.finish(task_id);
    order.push(task_id);
  }
}

/** A queue with no worktree, for rules that have nothing to do with git. */
export async function remoteQueue(project, options = {}) {
  return queueOf(await project.hub({ remote: true, ...options }));
}
