import { expect, test } from 'vitest';
import { newProject, onEachDatabase, refusal } from '../support/project.ts';
import { drain, remoteQueue } from '../support/queue.ts';

onEachDatabase('dependencies and subtasks', (database) => {
  const newQueue = () => remoteQueue(newProject({ database }));

  test("subtasks wait for their parent's dependencies, and the parent for them", async () => {
    const queue = await newQueue();
    await queue.add('base', { priority: 'low' });
    await queue.add('parent', { priority: 'critical' });
    await queue.add('child', { parent: 'parent', priority: 'critical' });
    await queue.add('grandchild', { parent: 'child', priority: 'critical' });
    await queue.call('edit_task', { task_id: 'parent', add_dependencies: ['base'] });

    expect(await queue.get('grandchild')).toMatchObject({
      dependencies: [],
      reason: 'waits for base, through its parent',
    });
    expect((await queue.get('parent')).reason).toBe('waits for base; its subtasks child');
    expect(await drain(queue)).toEqual(['base', 'grandchild', 'child', 'parent']);
  });

  test('a repeated dependency, task and completion each count once', async () => {
    const queue = await newQueue();
    await queue.add('A');
    await queue.add('B', { dependencies: ['A', 'A'] });
    expect((await queue.add('B', { dependencies: ['A'] })).created).toBe(false);
    expect((await queue.get('B')).dependencies).toEqual(['A']);

    await queue.take();
    const completion = { spawned_tasks: [{ description: 'Follow up' }] };
    const replies = await Promise.all([
      queue.finish('A', completion),
      queue.finish('A', completion),
    ]);
    replies.push(await queue.finish('A', completion));

    expect(replies.map((reply) => reply.spawned_tasks)).toEqual(Array(3).fill(['TASK-001']));
    expect((await queue.call('list_events', { types: ['task.completed'] })).total).toBe(1);
    expect(await drain(queue)).toEqual(['B', 'TASK-001']);
  });

  test('a follow-up that cannot be added leaves the task unfinished', async () => {
    const queue = await newQueue();
    await queue.add('A');
    await queue.take();
    const spawned_tasks = [
      { description: 'Fine' },
      { description: 'Bad', dependencies: ['nowhere'] },
    ];

    expect((await refusal(queue.finish('A', { spawned_tasks }))).code).toBe('TASK_NOT_FOUND');
    expect((await queue.call('list_tasks', {})).tasks).toMatchObject([{ status: 'in_progress' }]);
  });

  test('rings are refused with their path, and change nothing', async () => {
    const queue = await newQueue();
    await queue.add('A');
    await queue.add('B', { dependencies: ['A'] });
    await queue.add('C', { dependencies: ['B'] });
    const pathOf = async (call) => (await refusal(call)).details.path;

    expect(await pathOf(queue.add('S', { dependencies: ['S'] }))).toEqual(['S', 'S']);
    const closing = queue.call('edit_task', { task_id: 'A', add_dependencies: ['C'] });
    expect(await pathOf(closing)).toEqual(['A', 'C', 'B', 'A']);
    expect(await pathOf(queue.add('D', { parent: 'A', dependencies: ['B'] }))).toEqual([
      'D',
      'B',
      'A',
      'D',
    ]);
    expect(await pathOf(queue.call('edit_task', { task_id: 'A', parent: 'A' }))).toEqual([
      'A',
      'A',
    ]);
    expect(await drain(queue)).toEqual(['A', 'B', 'C']);
  });

  test('of two opposite links made at the same moment, one is refused', async () => {
    const project = newProject({ database });
    const [first, second] = [await remoteQueue(project), await remoteQueue(project)];
    for (let round = 0; round < 5; round += 1) {
      const [a, b] = [`A${round}`, `B${round}`];
      await first.add(a);
      await second.add(b);
      const outcomes = await Promise.allSettled([
        first.call('edit_task', { task_id: a, add_dependencies: [b] }),
        second.call('edit_task', { task_id: b, add_dependencies: [a] }),
      ]);
      expect(outcomes.map((outcome) => outcome.reason?.code).sort()).toEqual([
        'DEPENDENCY_CYCLE',
        undefined,
      ]);
    }
  });

  test('a cancelled dependency holds its dependents, with the reason, until it is dealt with', async () => {
    const queue = await newQueue();
    await queue.add('A');
    await queue.set('A', 'cancelled');
    expect((await queue.add('B', { dependencies: ['A'] })).reason).toBe('waits for A (cancelled)');
    await queue.add('C', { dependencies: ['A'] });

    await queue.call('edit_task', { task_id: 'B', remove_dependencies: ['A'] });
    expect(await drain(queue)).toEqual(['B']);
    await queue.call('retry_task', { task_id: 'A' });
    expect(await drain(queue)).toEqual(['A', 'C']);
  });

  test('a cancelled subtask frees its parent, and a cancelled parent takes its subtasks', async () => {
    const queue = await newQueue();
    for (const parent of ['P', 'Q']) {
      await queue.add(parent);
      await queue.add(`${parent}1`, { parent });
    }
    await queue.set('P1', 'cancelled');
    expect((await queue.set('Q', 'cancelled')).cancelled.sort()).toEqual(['Q', 'Q1']);
    expect(await drain(queue)).toEqual(['P']);
  });

  test('a task that gained a subtask while held cannot complete before it', async () => {
    const queue = await newQueue();
    await queue.add('P');
    await queue.take();
    await queue.add('P1', { parent: 'P' });
    expect((await refusal(queue.finish('P'))).code).toBe('TASK_NOT_READY');
    await queue.set('P', 'queued');
    expect(await drain(queue)).toEqual(['P1', 'P']);
  });

  test('reopening a complete task holds its dependents again', async () => {
    const queue = await newQueue();
    await queue.add('A');
    await drain(queue);
    await queue.add('B', { dependencies: ['A'], priority: 'high' });
    expect((await refusal(queue.call('retry_task', { task_id: 'A' }))).code).toBe(
      'INVALID_TRANSITION',
    );
    await queue.call('retry_task', { task_id: 'A', force: true });
    expect(await drain(queue)).toEqual(['A', 'B']);
  });

  test('the graph has waves and the longest unfinished chain', async () => {
    const queue = await newQueue();
    await queue.add('A');
    await queue.add('B', { dependencies: ['A'] });
    await queue.add('C', { dependencies: ['A', 'B'] });
    await queue.add('D');
    const graph = await queue.call('get_graph', {});
    expect(graph.nodes.map((node) => node.wave)).toEqual([1, 2, 3, 1]);
    expect(graph.critical_path).toEqual(['A', 'B', 'C']);
  });
});
