import { test } from 'vitest';
import { newProject } from '../support/project.ts';
import { refusalsIn } from '../support/refusals.ts';

test('a task whose work has not been handed in has no review', async () => {
  const project = newProject();
  const { call } = await project.hub();
  const refuses = await refusalsIn(project);
  await call('enqueue_task', { task_id: 'a', description: 'Do a' });

  await refuses(
    () => call('get_review', { task_id: 'a' }),
    'NOTHING_SUBMITTED',
    'a is queued, and no work',
  );
});
