import { expect, test } from 'vitest';
import { scriptedRun } from '../runner/scripted-run.ts';

test('status says what landed, what is flagged, what to look at first and what it cost', async () => {
  const spends = `baton cost report "$BATON_TASK_ID" --usd 1.25`;
  const project = await scriptedRun({
    settings: { checks: { fine: 'true' } },
    tasks: {
      tidy: { script: `echo a > a.txt; ${spends}`, scope: ['a.txt'] },
      sprawling: { script: `echo b > b.txt; echo c > c.txt; ${spends}`, scope: ['b.txt'] },
      hopeless: 'exit 1',
    },
  });
  await project.run();

  const { recap } = await project.call('get_status', {});
  expect(recap.landed).toMatchObject([
    { task_id: 'sprawling', files: 2 },
    { task_id: 'tidy', files: 1, flags: [] },
  ]);
  expect(recap.flagged).toMatchObject([{ task_id: 'sprawling' }]);
  expect(recap.look_first.map(({ command }) => command)).toEqual([
    'baton diff sprawling',
    'baton inbox ESC-001',
  ]);
  const { stdout } = await project.cli(['status']);
  expect(stdout).toMatch(
    /Look first.*Flagged \(1\)\n +sprawling +landed.*Landed in.*used \$2\.50/s,
  );
});
