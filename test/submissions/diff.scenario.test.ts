import { expect, test } from 'vitest';
import { refusal } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { claimedTask } from './claimed.ts';

test('a submission can be read by itself, or as what changed since another', async () => {
  const { queue, sh, diff } = await claimedTask({ settings: { checks: { test: 'test -e ok' } } });
  sh('echo 1 > first; echo 1 > dropped');
  await refusal(queue.finish('A'));
  const { submission_id } = await queue.call('get_diff', { task_id: 'A' });
  sh('echo 1 > ok; rm dropped');
  await queue.finish('A');

  expect(await diff()).toEqual(['first +1 -0', 'ok +1 -0']);
  expect(await diff({ submission_id })).toEqual(['dropped +1 -0', 'first +1 -0']);
  expect(await diff({ since: submission_id })).toEqual(['dropped +0 -1', 'ok +1 -0']);
  expect((await refusal(diff({ since: 'sub_none' }))).code).toBe('SUBMISSION_NOT_FOUND');
});

test('a person reads what git has, a viewer a masked copy, and neither more than a limit', async () => {
  const { project, queue, sh } = await claimedTask();
  sh(
    'echo "const password = readPassword();" > a.js; seq 100000 > long.txt; truncate -s 17M vast.bin',
  );
  await queue.finish('A');
  const server = await serve(project);
  const read = async (role) => (await server.as(role).call('get_diff', { task_id: 'A' })).files;

  const [code, long, vast] = await read('admin');

  expect(code).toMatchObject({
    patch: '@@ -0,0 +1 @@\n+const password = readPassword();',
    cut: false,
  });
  expect([long.added, long.patch.length, long.cut]).toEqual([100_000, 60_000, true]);
  expect(vast).toMatchObject({ path: 'vast.bin', patch: '', cut: true });
  expect((await read('viewer'))[0].patch).toContain('password = [masked]');
});
