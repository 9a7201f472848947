import { test } from 'vitest';
import { newProject } from '../support/project.ts';
import { refusalsIn } from '../support/refusals.ts';

test('a session, a context, a folder or a handoff that is not there is named', async () => {
  const project = newProject();
  const { call } = await project.hub();
  const refuses = await refusalsIn(project);
  const { plan_id } = await call('create_plan', { title: 'Login' });
  await call('memory_context', { action: 'store', plan_id, type: 'research', data: { a: 1 } });

  await refuses(() => call('end_session', {}), 'NO_SESSION', 'baton session start');
  await refuses(
    () => call('memory_context', { action: 'get', plan_id, type: 'reserch' }),
    'CONTEXT_NOT_FOUND',
    /"reserch".*Did you mean "research"/,
  );
  await refuses(
    () => call('memory_filesystem', { action: 'list', path: 'README.md' }),
    'NOT_A_FOLDER',
    'README.md is a file',
  );
  await refuses(
    () => call('get_handoff', { handoff_id: 'nothing' }),
    'HANDOFF_NOT_FOUND',
    '"nothing"',
  );
});
