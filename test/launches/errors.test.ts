import { test } from 'vitest';
import { newProject } from '../support/project.ts';
import { refusalsIn } from '../support/refusals.ts';

test('a launch that never was has no transcript', async () => {
  const project = newProject();
  const { call } = await project.hub();
  const refuses = await refusalsIn(project);

  await refuses(
    () => call('get_transcript', { launch_id: 'launch_0' }),
    'LAUNCH_NOT_FOUND',
    /"launch_0".*list_launches/,
  );
});
