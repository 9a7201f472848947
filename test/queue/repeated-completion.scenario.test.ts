import pg from 'pg';
import { expect, onTestFinished, test, vi } from 'vitest';
import { newProject, PASSED, POSTGRES } from '../support/project.ts';

/** Resolves once the server has answered a query about the task, to a function that delivers that answer. */
function holdNextAnswerAbout(taskId) {
  const { query } = pg.Client.prototype;
  const driver = vi.spyOn(pg.Client.prototype, 'query');
  onTestFinished(() => driver.mockRestore());
  return new Promise((onAnswered) => {
    driver.mockImplementation(function (...given) {
      const answer = query.apply(this, given);
      if (!given[0].values?.includes(taskId)) return answer;
      driver.mockRestore();
      return answer.then((rows) => new Promise((deliver) => onAnswered(() => deliver(rows))));
    });
  });
}

test.skipIf(!POSTGRES).for(['complete_task', 'mark_done'])(
  'a %s that its own repeat overtakes succeeds too',
  async (operation) => {
    const hub = await newProject({ database: POSTGRES }).hub({ remote: true });
    await hub.call('enqueue_task', { task_id: 'A', description: 'Work' });
    await hub.call('dequeue_task', { worker_id: 'one' });
    const finish = () => hub.call(operation, { task_id: 'A', verification: PASSED });

    const held = holdNextAnswerAbout('A');
    const overtaken = finish();
    const deliver = await held;
    await finish();
    deliver();

    expect(await overtaken).toMatchObject({ status: 'complete' });
    expect((await hub.call('list_events', { types: ['task.completed'] })).total).toBe(1);
  },
);
