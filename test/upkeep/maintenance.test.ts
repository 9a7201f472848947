import { expect, test } from 'vitest';
import { DAY, HOUR } from '../../src/kernel/clock.ts';
import { manualClock, newProject, onEachDatabase, refusal } from '../support/project.ts';
import { drain, remoteQueue } from '../support/queue.ts';

async function maintained(options) {
  const project = newProject(options);
  const clock = manualClock();
  const connect = () => remoteQueue(project, { clock: clock.now });
  const queue = await connect();
  const waiting = async (door = queue) =>
    (await door.call('list_tasks', { status: 'queued' })).tasks.map(({ title }) => title);
  return { clock, connect, queue, waiting };
}

const HEALTH = "Check the project's health";
const DEPENDENCIES = 'Update the dependencies';

onEachDatabase('maintenance', (database) => {
  test('starts at G9, recurs without piling up, and stops when G9 is reopened', async () => {
    const { clock, connect, queue, waiting } = await maintained({ database });
    expect(await queue.call('run_maintenance', {})).toMatchObject({
      waits_for_gate: 'G9',
      queued: [],
    });

    await queue.call('approve_decision', { decision_id: 'G9' });
    expect(await waiting()).toEqual([HEALTH, DEPENDENCIES]);
    await drain(queue);
    clock.advance(7 * DAY - 1);
    expect(await waiting()).toEqual([]);
    const others = [await connect(), await connect()];
    clock.advance(1);
    expect(await Promise.all(others.map(waiting))).toEqual([[HEALTH], [HEALTH]]);
    clock.advance(365 * DAY);
    expect(await waiting()).toEqual([HEALTH, DEPENDENCIES]);

    await drain(queue);
    await queue.call('reopen_gate', { gate: 'G9' });
    clock.advance(365 * DAY);
    expect(await waiting()).toEqual([]);
  });
});

test("the user's own tasks need no gate, and one can be had early", async () => {
  const tasks = { logs: { every: '12h', description: 'Read the logs' } };
  const { clock, queue, waiting } = await maintained({
    settings: { maintenance: { after_gate: 'none', tasks } },
  });
  await queue.call('register_worker', { worker_id: 'worker' });
  expect(await drain(queue)).toEqual(['TASK-001']);
  clock.advance(HOUR);

  const early = await queue.call('run_maintenance', { name: 'logs' });

  expect(early.tasks).toMatchObject([{ next_due_at: '2030-01-01T13:00:00.000Z' }]);
  expect(await waiting()).toEqual(['Read the logs']);
  const misspelt = await refusal(queue.call('run_maintenance', { name: 'log' }));
  expect(misspelt.message).toContain('There are: logs.');
});
