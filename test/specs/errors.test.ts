import { test } from 'vitest';
import { newProject } from '../support/project.ts';
import { refusalsIn } from '../support/refusals.ts';
import { NOTES_API } from './fixtures.ts';

test('a spec or a version that was never registered is named', async () => {
  const project = newProject({ files: { 'openapi.yaml': NOTES_API } });
  const { call } = await project.hub();
  const refuses = await refusalsIn(project);
  const lock = () => call('lock_spec', { name: 'nots' });
  await refuses(lock, 'SPEC_NOT_FOUND', /"nots".*baton spec register/);

  await call('register_spec', { spec_path: 'openapi.yaml', name: 'notes' });
  await refuses(lock, 'SPEC_NOT_FOUND', 'Did you mean "notes"?');
  await refuses(
    () => call('diff_spec', { name: 'notes', from: 1, to: 5 }),
    'SPEC_NOT_FOUND',
    'notes has no version 5',
  );
});
