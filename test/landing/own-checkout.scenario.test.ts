import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gitIn } from '../../src/repo/own-git.ts';
import { removeWorktree, vacate } from '../../src/repo/removal.ts';
import { findRepository } from '../../src/repo/repository.ts';
import { addWorktree } from '../../src/repo/worktrees.ts';
import { completeByHand, outcomes } from '../runner/by-hand.ts';
import { BRANCH } from '../runner/scripted-run.ts';
import { newProject } from '../support/project.ts';
import { checkout, newRepository, scratchFolder } from '../support/repository.ts';

const WHEN_LANDING = (script: string) => `case $PWD in */landing-*) ${script} ;; esac`;

async function landAll(project, tasks: Record<string, unknown>) {
  for (const [id, work] of Object.entries(tasks)) await completeByHand(project, id, work);
  return (await project.hub()).call('land_work', {});
}

test("one landing's ignored output does not help the next to pass, but a named cache stays", async () => {
  const build = 'mkdir -p dist cache; cp *.src dist; echo >> cache/builds';
  const seen = join(scratchFolder(), 'seen');
  const test = `${build}; cp cache/builds ${seen}; [ ! -e uses-lib ] || test -e dist/lib.src`;
  const project = newProject({
    files: { '.gitignore': 'dist\ncache\n', 'lib.src': '', 'main.src': '' },
    settings: { checks: { test }, worktrees: { keep: ['cache'] } },
  });

  const result = await landAll(project, {
    first: { first: '' },
    removes: (worktree) => worktree.git('rm', 'lib.src'),
    uses: { 'uses-lib': '' },
  });

  expect(outcomes(result)).toEqual(['first landed', 'removes landed', 'uses failed']);
  // One build for each task, and one more to confirm the failure.
  expect(readFileSync(seen, 'utf8')).toBe('\n'.repeat(4));
});

test("a pass in the worker's checkout is not reused, and a check that edits files has not passed", async () => {
  const project = newProject({ settings: { checks: { format: WHEN_LANDING('echo tidy > a') } } });
  const hub = await project.hub();

  const { landings } = await landAll(project, { a: { a: 'untidy' } });

  expect(landings).toMatchObject([
    { outcome: 'failed', reason: expect.stringContaining('the checks change a') },
  ]);
  expect(outcomes(await hub.call('land_work', { task_ids: ['a'] }))).toEqual(['a failed']);
});

test("a check's edit is seen, though the user's git is set to trust a file's size and time", async () => {
  const backdate = 'touch -d 2020-01-01T00:00:00 a';
  // Git may count whole seconds.
  const edit = `${backdate}; git status; sleep 1.1; printf 2 > a; ${backdate}`;
  const project = newProject({ settings: { checks: { format: WHEN_LANDING(edit) } } });
  project.git('config', 'core.trustctime', 'false');

  const { landings } = await landAll(project, { a: { a: '1' } });

  expect(landings).toMatchObject([
    { outcome: 'failed', reason: expect.stringContaining('the checks change a') },
  ]);
});

test("a landing folder that is deleted under a check does not lead git to the user's checkout", async () => {
  const once = join(scratchFolder(), 'once');
  const wipe = `[ -e ${once} ] || { touch ${once}; rm -rf "$BATON_WORKTREE"; mkdir "$BATON_WORKTREE"; }`;
  const project = newProject({
    settings: { runner: { folder: '.baton' }, checks: { test: WHEN_LANDING(wipe) } },
  });
  project.write({ 'README.md': 'My edit', 'mine.txt': '' });
  const before = project.git('status', '--porcelain=v2', '--branch');

  expect(outcomes(await landAll(project, { a: { a: '' }, b: { b: '' } }))).toEqual([
    'a landed',
    'b landed',
  ]);
  expect(project.git('status', '--porcelain=v2', '--branch')).toBe(before);
  expect(project.git('diff', '--name-only', 'main', BRANCH)).toBe('a\nb');
  expect(readdirSync(project.path('.baton'))).toEqual(['.gitignore']);
});

test('an install is repeated only when what it reads, or what it made, has changed', async () => {
  const tools = checkout(scratchFolder());
  const npm = `#!/bin/sh\nmkdir -p node_modules; echo ok > node_modules/lib; ls *.txt | wc -l >> ${tools.path('installs')}`;
  tools.write({ npm });
  chmodSync(tools.path('npm'), 0o755);
  const inspect =
    'grep -q ok node_modules/lib && mkdir node_modules/.cache && { [ ! -e 4.txt ] || [ -e 5.txt ] || echo spoilt > node_modules/lib; }';
  const project = newProject({
    files: { '.gitignore': 'node_modules\n', 'package.json': '{}' },
    settings: { worktrees: { setup: 'npm ci' }, checks: { test: WHEN_LANDING(inspect) } },
  });
  for (const id of ['1', '2', '3', '4', '5']) {
    const manifest = id === '3' && { 'package.json': '{"private": true}' };
    await completeByHand(project, `t${id}`, { [`${id}.txt`]: '', ...manifest });
  }

  const { code, stdout } = await project.cli(['land'], {
    env: { PATH: `${tools.root}:${process.env.PATH}` },
  });

  expect(code, stdout).toBe(0);
  expect(tools.read('installs').trim().split(/\s+/)).toEqual(['1', '3', '5']);
});

async function newWorktree() {
  const project = newRepository({ '.gitignore': 'ignored\n' });
  const repository = await findRepository(project.root);
  const path = project.path('trees/one');
  const linked = await addWorktree(repository, path, { commit: 'main', branch: 'task' });
  return { project, repository, linked, worktree: checkout(path) };
}

const LOSSES = {
  'a new file': (worktree) => worktree.write({ 'new.txt': '' }),
  'an edit that git was told to overlook': (worktree) => {
    worktree.git('update-index', '--assume-unchanged', 'README.md');
    worktree.write({ 'README.md': 'Edited' });
  },
  'a commit on no branch': (worktree) => {
    worktree.git('switch', '--detach');
    worktree.commit({ 'new.txt': '' });
  },
  'a nested repository that was committed as a pointer': (worktree) => {
    worktree.git('init', 'web');
    checkout(worktree.path('web')).commit({ 'app.js': '' });
    worktree.commit();
  },
  'a repository in place of its .git': (worktree) => {
    rmSync(worktree.path('.git'));
    worktree.git('init');
  },
  'a link in place of its folder': ({ root }) => {
    renameSync(root, `${root}-moved`);
    symlinkSync(`${root}-moved`, root);
  },
};

test.each(Object.entries(LOSSES))('a worktree with %s is not deleted', async (_name, change) => {
  const { repository, worktree } = await newWorktree();
  change(worktree);
  const files = readdirSync(worktree.root).filter((name) => name !== '.git');

  expect(await removeWorktree(repository, worktree.root)).toEqual(expect.any(String));
  const aside = await vacate(repository, worktree.root);

  expect(readdirSync(aside)).toEqual(expect.arrayContaining(files));
  expect(existsSync(worktree.root)).toBe(false);
});

test('a worktree with only kept and ignored files goes, and no other folder does', async () => {
  const { project, repository, worktree, linked } = await newWorktree();
  worktree.commit({ 'kept.txt': '', ignored: '' });
  rmSync(worktree.path('.git'));
  project.write({ 'README.md': 'My edit' });
  await gitIn(linked, ['reset', '--hard']);

  expect(await removeWorktree(repository, worktree.root)).toBeNull();
  expect(await removeWorktree(repository, project.root)).toMatch(/not a worktree/);
  expect(project.git('worktree', 'list').split('\n')).toHaveLength(1);
  expect([existsSync(worktree.root), project.read('README.md')]).toEqual([false, 'My edit']);
});
