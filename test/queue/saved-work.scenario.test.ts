import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { newProject, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';

const savedFiles = (project, ref) => project.git('diff', '--name-status', 'main', ref).split('\n');

test("edits, new files, deletions and commits are saved, and the user's checkout is untouched", async () => {
  const project = newProject({ files: { 'edited.txt': 'a\n', 'deleted.txt': 'a\n' } });
  const worktree = project.addWorktree('agent');
  const queue = queueOf(await project.hub({ root: worktree.root }));
  await queue.add('A');
  await queue.take();
  worktree.commit({ 'committed.txt': 'c\n' });
  worktree.write({ 'edited.txt': 'b\n', 'new dir/naïve "file".txt': 'n\n', 'staged.txt': 's\n' });
  worktree.git('add', 'staged.txt');
  rmSync(worktree.path('deleted.txt'));
  const before = [worktree.git('status', '--porcelain'), worktree.git('rev-parse', 'HEAD')];

  await queue.fail('A');

  const { ref } = (await queue.get('A')).claims[0].saved_work;
  expect(ref).toMatch(/^refs\/baton\//);
  expect(savedFiles(project, ref)).toEqual([
    'A\tcommitted.txt',
    'D\tdeleted.txt',
    'M\tedited.txt',
    'A\t"new dir/na\\303\\257ve \\"file\\".txt"',
    'A\tstaged.txt',
  ]);
  expect([worktree.git('status', '--porcelain'), worktree.git('rev-parse', 'HEAD')]).toEqual(
    before,
  );
});

test("ignored files, credentials and the user's own uncommitted work are never saved", async () => {
  const project = newProject({ files: { '.gitignore': '*.log\n', 'shared.txt': 'a\n' } });
  const queue = queueOf(await project.hub());
  project.write({ 'diary.txt': 'private\n', 'shared.txt': 'the user was here\n' });
  await queue.add('A');
  await queue.take();
  project.write({
    'work.txt': 'work\n',
    'debug.log': 'noise\n',
    '.env': 'KEY=1\n',
    'config.js': `export const token = 'ghp_${'a'.repeat(36)}';\n`,
    'shared.txt': 'the user was here\nand the agent\n',
  });

  expect((await refusal(queue.finish('A'))).details.files).toEqual(['config.js']);
  await queue.fail('A');

  const { commit, left_out } = (await queue.get('A')).claims[0].saved_work;
  expect(savedFiles(project, commit)).toEqual(['A\twork.txt']);
  expect(left_out).toEqual(['.env', 'config.js', 'shared.txt']);
});

test("an earlier run's files in the same checkout are part of the result, not the user's", async () => {
  const project = newProject();
  const queue = queueOf(await project.hub());
  await queue.add('A');
  await queue.take();
  project.write({ 'first.txt': '1\n', 'both.txt': '1\n' });
  await queue.fail('A');
  await queue.take();
  project.write({ 'both.txt': '1\n2\n' });

  const { commit } = await queue.finish('A');
  expect(savedFiles(project, commit)).toEqual(['A\tboth.txt', 'A\tfirst.txt']);
});

test('a dependent is told what to merge, and only while its worktree lacks it', async () => {
  const project = newProject();
  const [first, second] = [project.addWorktree('first'), project.addWorktree('second')];
  const queue = queueOf(await project.hub());
  await queue.add('A');
  await queue.add('B', { dependencies: ['A'] });
  await queue.take('x', { worktree: first.root });
  first.write({ 'a.txt': 'from A\n' });
  const { commit } = await queue.finish('A', { notes: 'Mind the gap' });

  const briefIn = async ({ root }) => {
    const { brief } = await queue.take('y', { worktree: root });
    await queue.set('B', 'queued');
    return brief;
  };
  expect(await briefIn(first)).not.toContain('git merge');
  expect(await briefIn(second)).toContain(`git merge ${commit}`);
  expect(await briefIn(second)).toContain('Mind the gap');
  second.commit({ 'a.txt': 'from A\n' }, 'The same work, squashed');
  expect(await briefIn(second)).not.toContain('git merge');
});

test("code that a worker merges in is not its change, and so not outside its task's scope", async () => {
  const project = newProject();
  const [first, second] = [project.addWorktree('first'), project.addWorktree('second')];
  const queue = queueOf(await project.hub());
  await queue.add('A');
  await queue.add('B', { dependencies: ['A'], scope: ['b.txt'] });
  await queue.take('x', { worktree: first.root });
  first.write({ 'a.txt': 'from A\n' });
  const { commit } = await queue.finish('A');

  await queue.take('y', { worktree: second.root });
  project.commit({ 'newer.txt': 'from main\n' });
  second.commit({ 'b.txt': 'from B\n', 'stray.txt': 'from B\n' });
  second.git('merge', '--no-edit', commit, 'main');
  second.commit({ 'later.txt': 'from B\n' });

  const { warnings } = await queue.finish('B');
  expect(warnings).toEqual(["Changed outside the task's scope: later.txt, stray.txt."]);
});

test('a long-lived server reads an oddly named worktree, and reports a git that fails', async () => {
  const project = newProject({ name: ' a\\b $(touch x) \'é" ' });
  const queue = queueOf(await project.mcp());
  for (const id of ['A', 'B', 'C', 'D']) {
    await queue.add(id);
    await queue.take();
    project.write({ [`${id} é\n.txt`]: id });
    await queue.finish(id);
    const { ref } = (await queue.get(id)).claims[0].saved_work;
    expect(savedFiles(project, ref)).toEqual([`A\t"${id} \\303\\251\\n.txt"`]);
  }

  await queue.add('E');
  project.write({ '.git/index': 'damaged' });
  expect((await refusal(queue.take())).code).toBe('GIT_FAILED');
  rmSync(project.path('.git/index'));
  expect((await queue.take()).task_id).toBe('E');
});
