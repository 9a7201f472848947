import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { newProject, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';
import { checkout, newRepository, scratchFolder } from '../support/repository.ts';

const settings = { checks: { test: 'test -f ok' } };

/** Each gives the root to open Baton at, and the checkout in which the work is then done. */
const PLACES = {
  'a subfolder': (project) => [project.path('src'), project],
  'a file URI': (project) => [pathToFileURL(project.root).href, project],
  'a link to the repository': (project) => {
    const link = join(scratchFolder(), 'link');
    symlinkSync(project.root, link);
    return [link, project];
  },
  'a linked worktree': (project) => {
    const worktree = project.addWorktree('agent');
    return [worktree.root, worktree];
  },
  'a detached worktree inside the main one': (project) => {
    project.git('worktree', 'add', '--quiet', '--detach', '.worktrees/one');
    return [project.path('.worktrees/one/src'), checkout(project.path('.worktrees/one'))];
  },
  'a worktree of a bare repository': (project) => {
    const home = scratchFolder();
    project.git('clone', '--quiet', '--bare', project.root, join(home, '.bare'));
    checkout(join(home, '.bare')).git('worktree', 'add', '--quiet', '-b', 'agent', '../agent');
    return [join(home, 'agent'), checkout(join(home, 'agent'))];
  },
  'a clone with a separate git folder and no local default branch': (project) => {
    const home = scratchFolder();
    project.git(
      'clone',
      '--quiet',
      '--separate-git-dir',
      join(home, 'git'),
      project.root,
      join(home, 'work'),
    );
    const clone = checkout(join(home, 'work'));
    clone.git('branch', '--quiet', '-m', 'feature');
    clone.commit({ 'baton.yaml': 'checks: {}\n' });
    return [clone.root, clone];
  },
};

test.each(Object.keys(PLACES))(
  'the loop works from %s, on a path with odd characters',
  async (place) => {
    const project = newProject({
      settings,
      files: { 'src/a.js': '' },
      name: `my "prøject" $HOME #1 (it's 100%)`,
    });
    const [root, worktree] = PLACES[place](project);
    const queue = queueOf(await project.hub({ root }));
    await queue.add('A');
    await queue.take();

    expect((await refusal(queue.finish('A'))).code).toBe('VERIFICATION_FAILED');
    worktree.write({ ok: '' });
    const { evidence, commit } = await queue.finish('A', { output: { files_created: ['ok'] } });
    expect(evidence).toBe('verified');
    expect(worktree.git('diff', '--name-only', 'HEAD', commit)).toBe('ok');
  },
);

test('the loop works before the first commit', async () => {
  const root = join(scratchFolder(), 'new');
  mkdirSync(root);
  const unborn = checkout(root);
  unborn.git('init', '--quiet');
  unborn.write({ 'baton.yaml': 'checks: {test: test -f ok}\n' });
  const queue = queueOf(await newProject().hub({ root }));
  await queue.add('A');
  await queue.take();
  unborn.write({ ok: '' });
  expect((await queue.finish('A')).evidence).toBe('verified');
});

test('worktrees share one queue, a submodule has its own, and a foreign worktree is refused', async () => {
  const project = newProject();
  const library = newRepository();
  project.git(
    '-c',
    'protocol.file.allow=always',
    'submodule',
    'add',
    '--quiet',
    library.root,
    'library',
  );
  const queue = queueOf(await project.hub());
  await queue.add('A');
  const totalIn = async (root) =>
    (await (await project.hub({ root })).call('list_tasks', {})).total;

  expect(await totalIn(project.addWorktree('agent').root)).toBe(1);
  expect(await totalIn(project.path('library'))).toBe(0);
  expect((await refusal(queue.take('x', { worktree: library.root }))).code).toBe(
    'FOREIGN_WORKTREE',
  );
  expect((await refusal(queue.add('B', { project_path: library.root }))).code).toBe(
    'WRONG_WORKSPACE',
  );
});

test('a finished task stays finished on an old branch, and reading changes no file', async () => {
  const project = newProject();
  project.git('branch', 'old');
  const queue = queueOf(await project.hub());
  await queue.add('A');
  await queue.take();
  await queue.finish('A');
  await queue.close();
  project.commit({ 'new.txt': '' });
  project.git('checkout', '--quiet', 'old');

  const { json } = await project.cli(['status', '--json'], {
    cwd: scratchFolder(),
    env: { BATON_ROOT: project.root },
  });
  expect(json.counts.complete).toBe(1);
  expect(project.git('status', '--porcelain', '--ignored')).toBe('');
});
