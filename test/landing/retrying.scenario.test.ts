import { expect, test } from 'vitest';
import { completeByHand } from '../runner/by-hand.ts';
import { BRANCH, finishes, scriptedRun, WITH_SIGNALS } from '../runner/scripted-run.ts';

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

test('a lone task that keeps failing a check that was red before it is told so', async () => {
  const project = await scriptedRun({
    settings: { checks: { test: 'false' } },
    tasks: { a: 'echo $BATON_RUN.$BATON_ATTEMPT > a' },
  });

  const { stdout } = await project.run('--no-preflight');

  expect(stdout).toContain("fails its checks before any task's change");
  expect((await project.task('a')).error.message).toContain('already failed before this task');
});

test('a lone task that leaves the same old test failing for a whole run waits for a fix', async () => {
  const test = `${WITH_SIGNALS} test -e a || signal branch-checked
    test -e fixed || { printf 'TAP version 13\\nnot ok 1 - old\\n1..1\\n'; false; }`;
  // The second run's first refusal has the branch checked, which an instant agent could outrun.
  const script = `echo $BATON_RUN.$BATON_ATTEMPT > a
    [ $BATON_RUN.$BATON_ATTEMPT != 2.2 ] || await branch-checked`;
  const project = await scriptedRun({
    settings: { checks: { test } },
    tasks: { a: script },
    other: 'touch fixed',
  });

  await finishes(project.run('--no-preflight'));

  expect(project.landings()).toMatch(/Fix the failing check "test"\na: Do a$/);
  expect(project.launches().length).toBeLessThan(9);
});
