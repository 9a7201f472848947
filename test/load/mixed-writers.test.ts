import { expect, test } from 'vitest';
import { newProject, onEachDatabase } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';

onEachDatabase('eight writers, half on the command line and half over MCP', (database) => {
  test('add 200 tasks and 200 notes, and none meets a locked database', {
    timeout: 600_000,
  }, async () => {
    const project = newProject({ database });
    const observer = queueOf(await project.hub());
    await observer.add('shared');

    const fromShell = async (writer) => {
      for (let index = 0; index < 25; index += 1) {
        for (const args of [['add'], ['note', 'shared']]) {
          const { code, stderr } = await project.cli([...args, `shell ${writer}.${index}`]);
          expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
        }
      }
    };
    const overMcp = async (writer) => {
      const agent = await project.mcp();
      for (let index = 0; index < 25; index += 1) {
        await agent.call('enqueue_task', { description: `agent ${writer}.${index}` });
        await agent.call('log_progress', {
          task_id: 'shared',
          message: `agent ${writer}.${index}`,
        });
      }
    };
    await Promise.all([0, 1, 2, 3].flatMap((writer) => [fromShell(writer), overMcp(writer)]));

    const { tasks } = await observer.call('list_tasks', { limit: 1000, text: '.' });
    expect(new Set(tasks.map((task) => task.title)).size).toBe(200);
    expect((await observer.get('shared')).progress_total).toBe(200);
  });
});
