import { expect, test } from 'vitest';
import { newProject, onEachDatabase } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';

async function withFailingCheck(database?, settings = {}) {
  const project = newProject({
    database,
    settings: { checks: { test: 'echo Expected 2; test -f fixed' }, ...settings },
  });
  const queue = queueOf(await project.hub());
  return {
    project,
    queue,
    validate: () => queue.call('trigger_validation', {}),
    tasks: async () => (await queue.call('list_tasks', {})).tasks,
    inbox: async () => (await queue.call('list_decisions', {})).decisions,
  };
}

onEachDatabase('continuous validation', (database) => {
  test('queues one fix task at a time, three at most, and then asks a person', async () => {
    const { queue, validate, tasks, inbox } = await withFailingCheck(database);
    for (const id of ['TASK-001', 'TASK-002', 'TASK-003']) {
      await validate();
      await validate();
      expect((await tasks()).at(-1)).toMatchObject({ task_id: id, priority: 'critical' });
      await queue.set(id, 'cancelled');
    }

    await validate();
    await validate();

    expect(await tasks()).toHaveLength(3);
    const [question, ...others] = await inbox();
    expect([question.summary, others]).toEqual([expect.stringContaining('3 fix tasks'), []]);
    await queue.call('answer_decision', { decision_id: question.decision_id, option: 'retry' });
    await validate();
    expect((await queue.get('TASK-004')).description).toContain('Expected 2');
  });

  test('takes back the fix task when the check passes again', async () => {
    const { project, validate, tasks } = await withFailingCheck(database);
    await validate();
    project.commit({ fixed: '' });

    await validate();

    expect(await tasks()).toMatchObject([{ status: 'cancelled' }]);
  });
});

test('a failure in the worktree of a held task is left to that task', async () => {
  const { queue, validate, tasks } = await withFailingCheck();
  await queue.add('feature');
  await queue.take();

  expect((await validate()).status).toBe('failed');

  expect(await tasks()).toHaveLength(1);
});

test("a gate's failed proof queues a fix task", async () => {
  const { queue, tasks } = await withFailingCheck(undefined, {
    gates: { G6: { checks: ['test'] } },
  });

  await queue.call('request_gate', { gate: 'G6' }).catch(() => {});

  expect(await tasks()).toMatchObject([{ title: 'Fix the failing check "test"' }]);
});
