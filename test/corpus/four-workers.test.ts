import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { newProject, onEachDatabase } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';

const TASKS = fileURLToPath(
  new URL('../../../shared/data/trackers/taskmaster-tasks.json', import.meta.url),
);

onEachDatabase('a real Task Master plan', (database) => {
  test('is finished by four MCP clients: each task once, none before what it needs', async () => {
    const project = newProject({ database });
    await project.cli(['import', TASKS, '--tag', 'autonomous-tdd-git-workflow']);
    const hub = await project.hub();
    const { tasks } = await hub.call('list_tasks', { limit: 1000 });
    expect(tasks).toHaveLength(127);

    const work = async (name) => {
      const queue = queueOf(await project.mcp({ cwd: project.addWorktree(name).root }));
      for (;;) {
        const { task_id, remaining } = await queue.take(name, { wait_seconds: 0.5 });
        if (task_id !== null) await queue.finish(task_id);
        if (remaining === 0) return;
      }
    };
    await Promise.all(['one', 'two', 'three', 'four'].map(work));

    const types = ['task.claimed', 'task.completed'];
    const { events } = await hub.call('list_events', { types, limit: 1000 });
    const position = (type, id) =>
      events.findIndex((event) => event.type === type && event.task_id === id);
    expect(events).toHaveLength(2 * 127);
    expect(new Set(events.map((event) => event.actor)).size).toBeGreaterThan(1);
    expect(tasks.filter((task) => task.dependencies.length > 0).length).toBeGreaterThan(90);
    for (const task of tasks) {
      const parent = tasks.find(({ task_id }) => task_id === task.parent);
      const subtasks = tasks
        .filter((other) => other.parent === task.task_id)
        .map(({ task_id }) => task_id);
      expect(position('task.completed', task.task_id)).toBeGreaterThan(0);
      for (const needed of [...task.dependencies, ...(parent?.dependencies ?? []), ...subtasks]) {
        expect(position('task.completed', needed)).toBeLessThan(
          position('task.claimed', task.task_id),
        );
      }
    }
  });
});
