import { expect, test } from 'vitest';
import { scriptedRun } from '../runner/scripted-run.ts';
import { checkout } from '../support/repository.ts';

/** A task whose agent has left a file and asked for a person, so that its worktree stays. */
async function withUnfinishedWork() {
  const script = 'touch a; signal worktree "$PWD"; baton fail a "Stuck" --hopeless';
  const project = await scriptedRun({ tasks: { a: script } });
  await project.run();
  return { ...project, worktree: checkout(await project.signalled('worktree')) };
}

test('a forced clean-up moves aside what no commit can hold', async () => {
  const project = await withUnfinishedWork();
  project.worktree.write({ 'web/app.js': 'precious\n' });
  project.worktree.git('init', '--quiet', 'web');

  const { worktrees } = await project.call('clean_worktrees', { force: true });

  const [ref, folder] = worktrees[0].saved_in;
  expect(project.git('ls-tree', '--name-only', ref, 'a')).toBe('a');
  expect(checkout(folder).read('web/app.js')).toBe('precious\n');
  expect(project.worktree.exists('.')).toBe(false);
});

test("a task's branch is not moved while the user has it checked out", async () => {
  const project = await withUnfinishedWork();
  const branch = project.worktree.git('branch', '--show-current');
  project.git('worktree', 'remove', '--force', project.worktree.root);
  project.git('switch', branch);
  const before = project.git('rev-parse', 'HEAD');
  await project.cli(['retry', 'a']);

  const { stdout } = await project.run();

  expect(stdout).toContain(`${branch} is checked out in ${project.root}`);
  expect(project.git('rev-parse', 'HEAD')).toBe(before);
});
