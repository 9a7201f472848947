import { expect, test } from 'vitest';
import { completeByHand } from '../runner/by-hand.ts';
import { BRANCH, finishes, scriptedRun } from '../runner/scripted-run.ts';

test('a landed task that is done again does not bring back what a later one removed', async () => {
  const project = await scriptedRun({ other: 'touch again' });
  await completeByHand(project, 'a', { obsolete: 'old\n' });
  await project.call('land_work', {});
  await completeByHand(project, 'b', (worktree) => {
    worktree.git('merge', BRANCH);
    worktree.git('rm', 'obsolete');
  });
  await project.call('land_work', {});
  await project.call('retry_task', { task_id: 'a', force: true });

  await finishes(project.run());

  expect(project.git('diff', '--name-only', 'main', BRANCH, '--', ':!.agents')).toBe('again');
});
