import { execFileSync } from 'node:child_process';
import { chmodSync, statSync, utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { requireLinkedWorktree } from '../../src/repo/own-git.ts';
import { FOR_AGENT, WorktreePool } from '../../src/repo/pool.ts';
import { findRepository } from '../../src/repo/repository.ts';
import { readRecipe } from '../../src/repo/setup-inputs.ts';
import { checkout, newRepository, scratchFolder } from '../support/repository.ts';

/** Hands out worktrees of main. `install` stands in for whatever the set-up's command does. */
async function newPool({ files = {}, install = 'mkdir -p out; touch out/made', ...worktrees }) {
  const project = newRepository({ '.gitignore': 'out\n.venv\n.env\n', ...files });
  const repository = await findRepository(project.root);
  const pool = new WorktreePool(repository, { host: 'here', pid: process.pid });
  const settings = { worktrees: { setup: 'npm ci', copy: [], keep: [], ...worktrees } };
  const folder = checkout(scratchFolder());
  const counts = { opened: 0, installs: 0 };
  async function open(use = FOR_AGENT) {
    counts.opened += 1;
    const path = folder.path(`tree-${'x'.repeat(counts.opened)}-0f3a`);
    const commit = project.git('rev-parse', 'main');
    await pool.add(path, { commit, use, spare: pool.takeSpare(use) });
    await pool.setUp({
      worktree: requireLinkedWorktree(repository.commonDir, path),
      settings,
      recipe: await readRecipe(repository, settings),
      async run() {
        counts.installs += 1;
        execFileSync('sh', ['-c', install], { cwd: path });
      },
    });
    return checkout(path);
  }
  return { project, pool, folder, counts, open };
}

const POETRY = 'env -u VIRTUAL_ENV POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --with test';
const PIP = 'python3 -m venv .venv && .venv/bin/pip install -q -r dev.txt';
const withScript = (script: string) => ({
  'package.json': `{"scripts": {"prepare": "${script}"}}`,
});

test.each([
  ['npm ci', {}, 'src/app.js', 1],
  ['npm ci', {}, 'package-lock.json', 2],
  ['npm ci', {}, 'prisma/schema.prisma', 2],
  ['npm ci', {}, 'out/made', 2],
  ['npm ci', withScript('tsc'), 'src/app.js', 2],
  ['npm ci', withScript('husky'), 'src/app.js', 1],
  ['cargo fetch --locked && (cd web && npm ci)', {}, 'src/main.rs', 1],
  ['npm ci && npm run build', {}, 'src/app.js', 2],
  [`${PIP} pytest`, {}, 'app.py', 1],
  [PIP, {}, 'dev.txt', 2],
  [`${PIP} .`, {}, 'shop/cart.py', 2],
  [`${PIP} -e '.[test]'`, {}, 'shop/cart.py', 1],
  [`${PIP} -e '.[test]'`, {}, 'till/__init__.py', 2],
  ['uv sync --frozen', { 'pyproject.toml': 'build-backend = "maturin"' }, 'shop/cart.py', 2],
  [POETRY, {}, 'shop/cart.py', 1],
  ['poetry install', {}, 'shop/cart.py', 2],
])('`%s` with %j, after a change to %s, runs %i times', async (setup, files, changed, times) => {
  const { project, counts, open } = await newPool({ setup, files });
  await open();
  project.write({ [changed]: '' });
  project.git('add', '--force', changed);
  project.git('commit', '-m', 'Change');

  await open();

  expect(counts.installs).toBe(times);
});

test.each([
  [
    'a binary file names its worktree',
    { install: `mkdir out; printf '\\0%s' "$PWD" > out/lib.so` },
  ],
  ['it is given a port', { setup: 'make PORT=$BATON_PORT', inputs: [] }],
])('the set-up runs in each worktree if %s', async (_why, options) => {
  const { counts, open } = await newPool(options);
  await open();
  await open();
  expect(counts.installs).toBe(2);
});

test('the set-up runs again when a copied file or the seed itself has been edited', async () => {
  const { project, folder, counts, open } = await newPool({ copy: ['.env'] });
  await open();
  project.write({ '.env': 'NEW=1' });
  await open();
  expect(counts.installs).toBe(2);

  const spoil = 'for file in pool-*/*/seed/out/made; do echo spoilt > $file; done';
  execFileSync('sh', ['-c', spoil], { cwd: folder.root });

  expect((await open()).read('out/made')).toBe('');
  expect(counts.installs).toBe(3);
});

test("a copied virtual environment runs its own worktree's code", async () => {
  const install = `python3 -m venv --without-pip .venv
    echo "$PWD/src" > "$(echo .venv/lib/*/site-packages)/shop.pth"
    printf '#!%s\\nimport shop, sys; print(sys.prefix, shop.__file__)' "$PWD/.venv/bin/python" > .venv/bin/shop
    chmod +x .venv/bin/shop`;
  const { pool, counts, open } = await newPool({
    setup: PIP,
    install,
    files: { 'src/shop.py': '' },
  });
  const first = await open();
  const copied = await open();
  await pool.recycle(first.root);
  const reused = await open();

  for (const { path } of [copied, reused]) {
    const printed = execFileSync(path('.venv/bin/shop'), { encoding: 'utf8' });
    expect(printed).toBe(`${path('.venv')} ${path('src/shop.py')}\n`);
  }
  expect(counts.installs).toBe(1);
});

test('a worktree with an edit that was hidden from git is not passed on', async () => {
  const { pool, open } = await newPool({ files: { note: 'old' } });
  const worktree = await open();
  const { atime, mtime } = statSync(worktree.path('note'));
  worktree.git('update-index', '--assume-unchanged', 'note');
  worktree.write({ note: 'new' });
  utimesSync(worktree.path('note'), atime, mtime);

  expect(await pool.recycle(worktree.root)).toBe('has uncommitted files');
  expect([worktree.read('note'), (await open()).read('note')]).toEqual(['new', 'old']);
});

test("a reused worktree has nothing of its last task, and an agent's never serves a landing", async () => {
  const { pool, open } = await newPool({ files: { 'lib/a': 'a', 'lib/b': 'b', tool: '' } });
  const worktree = await open();
  const folderOf = ({ root }) => statSync(root).ino;
  const used = folderOf(worktree);
  worktree.git('switch', '-c', 'task');
  chmodSync(worktree.path('tool'), 0o755);
  worktree.commit({ 'lib/a': 'edited', 'lib/new': '' });
  worktree.git('update-index', '--skip-worktree', 'lib/b');
  expect(await pool.recycle(worktree.root)).toBeNull();

  expect(folderOf(await open('landing'))).not.toBe(used);
  const next = await open();

  expect(folderOf(next)).toBe(used);
  expect(next.git('status', '--porcelain', '--ignored')).toBe('!! out/');
  expect(next.git('ls-files', '-t', 'lib')).toBe('H lib/a\nH lib/b');
  expect(next.git('reflog')).not.toContain('task');
});

test.each([
  ['a repository in a tracked folder', ({ worktree }) => worktree.git('init', 'lib'), 'a\n'],
  ['older line ends', ({ project }) => project.commit({ '.gitattributes': 'a eol=crlf' }), 'a\r\n'],
  [
    "its last task's line ends",
    ({ worktree }) => {
      worktree.git('switch', '-c', 'task');
      worktree.commit({ '.gitattributes': 'a eol=crlf', 'lib/a': 'edited\n' });
    },
    'a\n',
  ],
])('a spare with %s is not used', async (_name, change, content) => {
  const { project, pool, open } = await newPool({ files: { 'lib/a': 'a\n' } });
  const worktree = await open();
  change({ project, worktree });
  await pool.recycle(worktree.root);

  const next = await open();

  expect([next.exists('lib/.git'), next.read('lib/a')]).toEqual([false, content]);
});
