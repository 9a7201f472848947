import { test } from 'vitest';
import { newProject } from '../support/project.ts';
import { refusalsIn } from '../support/refusals.ts';

test('a recurring task that is not in the settings is not run', async () => {
  const project = newProject();
  const { call } = await project.hub();
  const refuses = await refusalsIn(project);

  await refuses(
    () => call('run_maintenance', { name: 'weekly' }),
    'SCHEDULE_NOT_FOUND',
    'no recurring task "weekly"',
  );
});
