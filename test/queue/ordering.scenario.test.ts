import { expect, test } from 'vitest';
import { newProject, onEachDatabase } from '../support/project.ts';
import { drain, remoteQueue } from '../support/queue.ts';

onEachDatabase('which task is offered', (database) => {
  const newQueue = () => remoteQueue(newProject({ database }));

  test('priority comes first, then age, whatever route a task is on', async () => {
    const queue = await newQueue();
    await queue.add('old-low', { priority: 'low' });
    await queue.add('old', { worker_category: 'generation' });
    await queue.add('new');
    await queue.add('urgent', { priority: 'critical', capabilities: ['sql'] });

    const worker = { worker_category: 'generation', capabilities: ['sql', 'css'] };
    await queue.call('register_worker', { worker_id: 'w', category: 'generation' });
    const listed = await queue.call('list_tasks', { ready: true });
    const order = await drain(queue, 'w', worker);

    expect(order).toEqual(['urgent', 'old', 'new', 'old-low']);
    expect(listed.tasks.map((task) => task.task_id)).toEqual(order);
  });

  test('a worker needs the category and every capability, and is told what it lacks', async () => {
    const queue = await newQueue();
    await queue.add('A', { worker_category: 'Planning', capabilities: ['sql', 'rust'] });
    await queue.call('register_worker', {
      worker_id: 'half',
      category: 'planning',
      capabilities: ['sql'],
    });

    const needs = 'a worker with category planning and capabilities rust, sql';
    expect(await queue.take('half')).toMatchObject({
      task_id: null,
      remaining: 1,
      reason: expect.stringContaining(needs),
    });
    expect((await queue.get('A')).reason).toBe(`needs ${needs}`);
    expect((await queue.take('half', { capabilities: ['SQL', 'rust'] })).task_id).toBe('A');
  });

  test.each([
    ['src/**', 'src/api/users.ts', true],
    ['src/api', 'src/**/*.ts', true],
    ['**/*.css', 'web/theme/*', true],
    ['src/{api,db}/**', './src/db/schema.sql', true],
    ['app/[id]/**', 'app/[id]/page.tsx', true],
    ['app/[id]/**', 'app/i/page.tsx', false],
    ['src/**/*.ts', 'src/**/*.css', false],
    ['src/api/**', 'src/api-docs/**', false],
    ['src/a.ts', 'src/b.ts', false],
  ])('scopes %s and %s overlap: %s', async (first, second, overlaps) => {
    const queue = await newQueue();
    await queue.add('A', { scope: [first] });
    await queue.add('B', { scope: [second] });
    await queue.take('one');
    expect((await queue.take('two')).task_id).toBe(overlaps ? null : 'B');
  });

  test('a task behind an overlapping scope is stepped over, says why, and returns', async () => {
    const queue = await newQueue();
    await queue.add('A', { scope: ['src/**'] });
    await queue.add('B', { scope: ['src/b.ts'] });
    await queue.add('C', { scope: ['docs/**'] });
    await queue.take('one');

    expect(await queue.get('B')).toMatchObject({
      ready: false,
      reason: 'waits for A, held by one, whose scope overlaps',
    });
    expect(await queue.call('get_status', {})).toMatchObject({ ready: 1, waiting: 1 });
    expect((await queue.take('two', { task_id: 'B' })).task_id).toBeNull();
    expect((await queue.take('two')).task_id).toBe('C');

    await queue.set('A', 'blocked');
    expect((await queue.take('three')).task_id).toBe('B');
  });

  test("narrowing the held task's scope frees what stood behind it", async () => {
    const queue = await newQueue();
    await queue.add('A', { scope: ['src/**'] });
    await queue.add('B', { scope: ['src/b.ts'] });
    await queue.take('one');
    expect((await queue.take('two')).task_id).toBeNull();
    await queue.call('edit_task', { task_id: 'A', scope: ['src/a.ts'] });
    expect((await queue.take('two')).task_id).toBe('B');
  });

  test("an archived plan's tasks and a gated task are not offered", async () => {
    const queue = await newQueue();
    await queue.call('create_plan', { title: 'Shop' });
    await queue.add('A', { plan_id: 'shop' });
    await queue.add('B', { gate_dependency: 'g3' });
    await queue.call('archive_plan', { plan_id: 'Shop' });

    expect(await drain(queue)).toEqual([]);
    expect((await queue.get('A')).reason).toContain('archived plan');
    expect((await queue.get('B')).reason).toBe('waits for gate G3');
    await queue.call('reopen_plan', { plan_id: 'Shop' });
    expect(await drain(queue)).toEqual(['A']);
  });

  test('a waiting worker gets a task that another connection frees', async () => {
    const project = newProject({ database });
    const [first, second] = [await remoteQueue(project), await remoteQueue(project)];
    await first.add('A');
    await first.add('B', { dependencies: ['A'] });
    await first.take('one');

    const waiting = second.take('two', { wait_seconds: 60 });
    await expect.poll(async () => (await first.call('get_status', {})).workers.idle_total).toBe(1);
    await first.finish('A');
    expect((await waiting).task_id).toBe('B');
  });

  test('generated ids step around those that a user chose', async () => {
    const queue = await newQueue();
    await queue.add('TASK-001');
    expect((await queue.call('enqueue_task', { description: 'Next' })).task_id).toBe('TASK-002');
    expect((await queue.get('2')).description).toBe('Next');
  });
});
