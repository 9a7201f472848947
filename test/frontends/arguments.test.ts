import { expect, test } from 'vitest';
import { newProject, onEachDatabase, refusal } from '../support/project.ts';
import { remoteQueue } from '../support/queue.ts';

test('what models send in the wrong form is mended by its declared type', async () => {
  const queue = await remoteQueue(newProject());
  await queue.add('7');
  await queue.call('enqueue_task', {
    description: 'Mended',
    task_id: 8,
    priority: 'HIGH',
    dependencies: '["7", null, ""]',
    scope: 'src/**',
    context: '{"a": null}',
    parent: null,
    plan_id: '',
    checks: 'null',
    workerCategory: 'planning',
    project_id: 'my-project',
  });

  expect(await queue.get('8')).toMatchObject({
    priority: 'high',
    dependencies: ['7'],
    scope: ['src/**'],
    context: { a: null },
    checks: null,
    worker_category: 'planning',
  });
  const page = await queue.call('list_tasks', { limit: '5', ready: 'false', status: null });
  expect(page.tasks.map((task) => task.task_id)).toEqual(['8']);
});

const nested = (depth) => (depth === 0 ? 1 : { deeper: nested(depth - 1) });
const MEBIBYTE = 'x'.repeat(2 ** 20);

test.each([
  ['list_tasks', { limit: 'five' }, 'limit: must be a number, not "five"'],
  ['list_tasks', { cursor: 'next' }, 'cursor: must be the next_cursor'],
  ['enqueue_task', {}, 'description: is required'],
  ['enqueue_task', { description: '  ' }, 'description: must not be empty'],
  [
    'enqueue_task',
    { description: 'a', priority: 'hihg' },
    'priority: must be one of critical, high',
  ],
  ['enqueue_task', { description: 'a', dependancies: ['A'] }, 'Did you mean "dependencies"?'],
  ['enqueue_task', { description: 'a', titel: 'A' }, 'Did you mean "title"?'],
  [
    'enqueue_task',
    { description: 'a', dependencies: ['gone'] },
    'dependencies: there is no task "gone"',
  ],
  ['enqueue_task', { description: 'a', task_id: '../up' }, 'task_id: may hold only'],
  ['enqueue_task', { description: 'a\0b' }, 'description: contains a NUL'],
  [
    'enqueue_task',
    { description: `${MEBIBYTE}x` },
    'description is larger than the limit of 1 MiB',
  ],
  ['enqueue_task', { description: 'a', story_refs: Array(5).fill(MEBIBYTE) }, 'limit of 4 MiB'],
  ['enqueue_task', { description: 'a', context: nested(70) }, 'nested deeper than the limit of 64'],
  ['enqueue_task', { description: 'a', context: JSON.stringify(nested(70)) }, 'nested deeper'],
  ['enqueue_task', { description: 'a', scope: '["a\\u0000"]' }, 'contains a NUL'],
  [
    'complete_task',
    { task_id: 'A', spawned_tasks: [{ title: 'a' }] },
    'spawned_tasks[0].description',
  ],
  ['update_task_status', { task_id: 'A', status: 'complete' }, 'complete_task ends one'],
])('%s refuses bad input by name, and changes nothing: case %#', async (tool, input, message) => {
  const queue = await remoteQueue(newProject());
  expect((await refusal(queue.call(tool, input))).message).toContain(message);
  expect((await queue.call('list_events', {})).total).toBe(0);
});

test('an argument that means nothing is ignored, and the reply says so', async () => {
  const queue = await remoteQueue(newProject());
  expect((await queue.add('A', { mood: 'sunny' })).warnings).toEqual([
    expect.stringContaining('mood'),
  ]);
});

onEachDatabase("users' text", (database) => {
  test('is stored and searched as text', async () => {
    const queue = await remoteQueue(newProject({ database }));
    const description = `'); drop table tasks; -- 100% \\ "日本語" 👩‍💻 $1 ?`;
    await queue.add('A', { description });
    await queue.add('B', { description: '1000 things' });

    expect((await queue.get('A')).description).toBe(description);
    expect((await queue.call('list_tasks', { text: '100%' })).total).toBe(1);
  });
});
