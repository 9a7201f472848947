import { test } from 'vitest';
import { newProject } from '../support/project.ts';
import { refusalsIn } from '../support/refusals.ts';

test('a decision that does not exist, or a notice with no channel, is refused', async () => {
  const project = newProject();
  const { call } = await project.hub();
  const refuses = await refusalsIn(project);

  const decision_id = 'ESC-009';
  await refuses(() => call('get_decision', { decision_id }), 'DECISION_NOT_FOUND', '"ESC-009"');
  await refuses(
    () => call('approve_decision', { decision_id }),
    'DECISION_NOT_FOUND',
    /"ESC-009".*baton inbox/,
  );
  await refuses(
    () => call('test_notifications', {}),
    'NO_CHANNELS',
    '"notifications" in baton.yaml',
  );
});
