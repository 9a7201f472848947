import { expect, onTestFinished, test } from 'vitest';
import { moveTask } from '../../src/core/tasks/api.ts';
import { connect } from '../../src/hub.ts';
import { MINUTE } from '../../src/kernel/clock.ts';
import { manualClock, newProject, onEachDatabase, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';

onEachDatabase('a change of status', (database) => {
  test('that the table forbids changes nothing, and says why', async () => {
    const project = newProject({ database });
    const queue = queueOf(await project.hub());
    await queue.add('a');
    const stale = await queue.take('first');
    await queue.set('a', 'queued', { claim_id: stale.claim_id });
    await queue.take('second');
    const { connection, close } = await connect({
      root: project.root,
      database,
      role: 'agent',
      actor: 'agent',
    });
    onTestFinished(close);
    const move = (...args) =>
      refusal(connection.withContext((ctx) => ctx.write((tx) => moveTask(tx, ...args))));

    expect(await move('a', 'complete', { by: { id: stale.claim_id } })).toMatchObject({
      code: 'CLAIM_LOST',
    });
    expect(await move('a', 'unblock')).toMatchObject({
      code: 'INVALID_TRANSITION',
      message: 'a is in_progress, so it cannot be unblocked. That needs a task that is blocked.',
    });
    expect(await move('a', 'retry')).toMatchObject({
      code: 'FORBIDDEN',
      message: 'a can be retried only by: person.',
    });
    expect(await move('b', 'cancel')).toMatchObject({ code: 'TASK_NOT_FOUND' });
    expect(await queue.get('a')).toMatchObject({ status: 'in_progress', worker_id: 'second' });
  });

  test.each(['worker_id', 'workerId'])(
    'is put off by any call that names the worker as %s',
    async (key) => {
      const clock = manualClock();
      const project = newProject({ database });
      const anew = async () => queueOf(await project.hub({ clock: clock.now }));
      await (await anew()).add('a');
      await (await anew()).take('ada');

      clock.advance(20 * MINUTE);
      await (await anew()).call('register_worker', { [key]: 'ada' });
      clock.advance(20 * MINUTE);

      expect(await (await anew()).get('a')).toMatchObject({
        status: 'in_progress',
        retry_count: 0,
      });
    },
  );
});
