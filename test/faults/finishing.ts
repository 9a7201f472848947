import { setTimeout as sleep } from 'node:timers/promises';
import { everything } from './paging.ts';
import { DESPITE_SHARING, needsRepair } from './person.ts';
import { removeWork, writeWork } from './work.ts';

const STUCK_AFTER = 5000;

/** Two tasks whose first tries clash, so that however short the storm was, a batch must fail. */
const RIVALS = ['rival-1', 'rival-2'];

/** With the faults over, one worker and one person finish and land it all. Returns what is stuck. */
export async function finishAll(hub, root) {
  const untried = new Set(RIVALS);
  let tries = 0;
  for (const task_id of RIVALS) await hub.call('enqueue_task', { task_id, description: 'Work' });
  const listed = async (status) => (await hub.call('list_tasks', { status })).tasks;

  async function work() {
    const before = tries;
    for (;;) {
      const { task_id } = await hub.call('dequeue_task', { worker_id: 'last' });
      if (task_id === null) return tries > before;
      tries += 1;
      writeWork(root, `last-${tries}`, { clashes: untried.delete(task_id) });
      await hub.call('complete_task', { task_id, explanation: 'It is meant to be so.' });
      removeWork(root);
    }
  }

  async function decide() {
    for (const { task_id } of await listed('escalated')) await hub.call('retry_task', { task_id });
    const held = await listed('in_review');
    for (const { task_id } of held) await hub.call('approve_work', { task_id });
    return held.length > 0;
  }

  async function land() {
    const { landings } = await hub.call('land_work', DESPITE_SHARING);
    const doomed = landings.filter(needsRepair);
    for (const { task_id } of doomed) {
      // Sending work back calls off its repair, which may be in this list too.
      if ((await hub.call('get_task', { task_id })).status !== 'complete') continue;
      await hub.call('revise_work', { task_id, summary: 'Do it again.' });
    }
    return landings.some(({ outcome }) => outcome === 'landed') || doomed.length > 0;
  }

  let lastProgress = performance.now();
  for (;;) {
    while ((await work()) || (await decide()) || (await land())) lastProgress = performance.now();
    const stuck = await unfinished(hub);
    if (stuck.length === 0 || performance.now() - lastProgress > STUCK_AFTER) return stuck;
    await sleep(500);
  }
}

async function unfinished(hub) {
  const tasks = await everything(hub, 'list_tasks', 'tasks');
  const { landings } = await hub.call('land_work', { dry_run: true });
  // Only a repair has an id that Baton chose, and only a repair may be called off.
  const isOver = ({ status, task_id }) =>
    status === 'complete' || (status === 'cancelled' && task_id.startsWith('TASK-'));
  return [
    ...tasks.filter((task) => !isOver(task)).map((task) => `${task.task_id} is ${task.status}`),
    ...landings.map(({ task_id, reason }) => `${task_id} ${reason ?? 'has not landed'}`),
  ].map((fault) => `stuck: ${fault}`);
}
