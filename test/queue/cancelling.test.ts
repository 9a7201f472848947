import { expect, test } from 'vitest';
import { newProject } from '../support/project.ts';
import { drain, remoteQueue } from '../support/queue.ts';

test('a retry undoes the cancel of a parent, and not that of a subtask dropped before', async () => {
  const queue = await remoteQueue(newProject());
  await queue.add('parent');
  for (const id of ['dropped', 'child']) await queue.add(id, { parent: 'parent' });
  await queue.add('grandchild', { parent: 'child' });
  await queue.set('dropped', 'cancelled');
  await queue.set('parent', 'cancelled', { reason: 'Not now' });

  await queue.call('retry_task', { task_id: 'parent' });

  expect((await queue.call('get_brief', { task_id: 'parent' })).brief).not.toContain('CANCELLED');
  expect(await drain(queue)).toEqual(['grandchild', 'child', 'parent']);
});
