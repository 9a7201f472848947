import { test } from 'vitest';
import { newProject } from '../support/project.ts';
import { refusalsIn } from '../support/refusals.ts';

import { STATUS } from './checkouts.ts';

test('a file that Baton cannot safely rewrite is left as it is', async () => {
  const project = newProject();
  const { call } = await project.hub();
  const refuses = await refusalsIn(project);
  await call('write_status_file', {});
  const stray = project.read(STATUS).replace(/<!-- [^\n]*end[^\n]*-->/i, '');
  project.commit({ [STATUS]: stray, ours: 'Ours\n', theirs: 'Theirs\n' });

  await refuses(
    () => call('write_status_file', {}),
    'BROKEN_MARKERS',
    /status\.md has a stray Baton marker at line \d+/i,
  );
  const merge = { driver: 'baton-dashboard', base: 'ours', ours: 'ours', theirs: 'theirs' };
  await refuses(
    () => call('run_merge_driver', merge),
    'NO_DASHBOARD',
    /^main has no .* Resolve it by hand/,
  );
});
