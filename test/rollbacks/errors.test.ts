import { expect, test } from 'vitest';
import { refusalsIn } from '../support/refusals.ts';
import { deployed, LOGGED } from './deployment.ts';

test('a second rollback waits for the first to end', async () => {
  const command = `${LOGGED}; until [ -e .git/go ]; do sleep 0.05; done`;
  const { project, call, corrupt, inbox, runs } = await deployed({ rollback: { command } });
  const refuses = await refusalsIn(project);
  const first = corrupt('v2');
  await expect.poll(runs).toEqual(['v2>v1']);
  await corrupt('v3');
  const [{ decision_id }] = await inbox();

  await refuses(
    () => call('approve_decision', { decision_id }),
    'ROLLBACK_RUNNING',
    /^ROLLBACK-001 .* is still running/,
  );
  project.write({ '.git/go': '' });
  await first;
  expect(runs()).toEqual(['v2>v1']);
});
