/** Does a task as an agent that was started by hand would, in a worktree of its own. */
export async function completeByHand(project, task_id: string, work, fields = {}) {
  const worktree = project.addWorktree(`work-${task_id}`);
  const hub = await project.hub({ root: worktree.root });
  const known = await hub.call('get_task', { task_id }).catch(() => undefined);
  if (!known) await hub.call('enqueue_task', { task_id, description: `Do ${task_id}`, ...fields });
  await hub.call('dequeue_task', { worker_id: task_id, task_id });
  if (typeof work === 'function') work(worktree);
  else worktree.write(work);
  await hub.call('mark_done', { task_id });
  return worktree;
}

export const outcomes = ({ landings }) =>
  landings.map(({ task_id, outcome }) => `${task_id} ${outcome}`);
