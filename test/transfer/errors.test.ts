import { test } from 'vitest';
import { newProject } from '../support/project.ts';
import { refusalsIn } from '../support/refusals.ts';

test('a backup to a place that cannot be written names the place', async () => {
  const project = newProject();
  const { call } = await project.hub();
  const refuses = await refusalsIn(project);

  await refuses(
    () => call('create_backup', { path: 'README.md/queue.jsonl' }),
    'FILE_ERROR',
    /README\.md.*Check the path/,
  );
});
