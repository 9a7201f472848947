import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, readdirSync, renameSync } from 'node:fs';
import { expect, test } from 'vitest';
import { BRANCH, finishes, scriptedRun } from '../runner/scripted-run.ts';
import { hasProgram } from '../support/programs.ts';
import { checkout, newRepository, scratchFolder } from '../support/repository.ts';

const LOCAL_CLONES = ['-c', 'protocol.file.allow=always'];

test('agents and landings get the submodules, at any depth, from the copy that the user has', async () => {
  const inner = newRepository({ 'inner.txt': 'deep' });
  const library = newRepository();
  library.git(...LOCAL_CLONES, 'submodule', 'add', inner.root, 'inner');
  library.commit();
  const project = await scriptedRun({
    settings: { checks: { test: 'test -e lib/inner/inner.txt' } },
    tasks: { a: 'cp lib/inner/inner.txt a', b: { script: 'cp a b', dependencies: ['a'] } },
  });
  project.git(...LOCAL_CLONES, 'submodule', 'add', library.root, 'lib');
  project.git(...LOCAL_CLONES, 'submodule', 'update', '--init', '--recursive');
  project.commit();
  renameSync(library.root, `${library.root}-offline`);
  const config = project.read('.git/config');

  await finishes(project.run());

  expect(project.landed('b')).toBe('deep');
  expect([project.read('.git/config'), project.git('status', '--porcelain')]).toEqual([config, '']);
  expect(readdirSync(`${project.root}.baton`)).toEqual(['.gitignore']);
});

test.skipIf(!hasProgram('git-crypt'))(
  'git-crypt files are plain in worktrees, and land encrypted',
  async () => {
    const project = await scriptedRun({
      settings: { checks: { test: 'grep -q plain private.txt' } },
      tasks: { a: 'echo more >> private.txt' },
    });
    project.git('crypt', 'init');
    project.commit({
      '.gitattributes': 'private.txt filter=git-crypt diff=git-crypt\n',
      'private.txt': 'plain\n',
    });

    await finishes(project.run());

    expect(project.git('cat-file', 'blob', `${BRANCH}:private.txt`)).toContain('GITCRYPT');
    project.git('merge', BRANCH);
    expect(project.read('private.txt')).toBe('plain\nmore\n');
    expect(readdirSync(`${project.root}.baton`)).toEqual(['.gitignore']);
  },
);

test.skipIf(!hasProgram('git-lfs'))(
  'LFS files are whole in worktrees, and reach the remote',
  async () => {
    const project = await scriptedRun({
      settings: { checks: { test: 'grep -q large new.bin' } },
      tasks: { a: '{ cat old.bin; echo too; } > new.bin' },
    });
    project.git('lfs', 'install', '--local', '--skip-repo');
    project.commit({ '.gitattributes': '*.bin filter=lfs -text\n', 'old.bin': 'large\n' });
    const remote = checkout(scratchFolder());
    remote.git('init', '--bare');
    project.git('remote', 'add', 'origin', `file://${remote.root}`);

    await finishes(project.run('--remote', 'origin'));

    const [, hash] = /oid sha256:(\w+)/.exec(project.landed('new.bin'));
    const stored = `lfs/objects/${hash.slice(0, 2)}/${hash.slice(2, 4)}/${hash}`;
    expect(remote.read(stored)).toBe('large\ntoo\n');
  },
);

test('saved work goes on after the folder of the project is renamed', async () => {
  const script =
    '[ -e "$NOTES/moved" ] && cp half whole || { echo work > half; signal started; await never; }';
  const project = await scriptedRun({ tasks: { a: script } });
  const first = project.start();
  await project.signalled('started');
  first.child.kill('SIGINT');
  await first.finished;
  const moved = checkout(`${project.root}-renamed`);
  renameSync(project.root, moved.root);
  project.signal('moved');

  await finishes(project.cli(['run', '--exec', project.agent], { cwd: moved.root }));

  expect(moved.git('show', `${BRANCH}:whole`)).toBe('work');
  expect(moved.git('worktree', 'list').split('\n')).toHaveLength(1);
});

test("a branch of the user's that is in the way gets a remedy, which works", async () => {
  const project = await scriptedRun({ tasks: { a: 'touch a' } });
  project.git('branch', 'baton');

  expect((await project.run()).stderr).toMatch(/beside your branch baton\..*--into/s);
  await finishes(project.run('--into', 'next'));
  expect(project.git('ls-tree', '--name-only', 'next', 'a')).toBe('a');
});

const hasReftable = spawnSync('git', ['refs', '-h'], { encoding: 'utf8' }).status === 129;

test.skipIf(!hasReftable)('a repository that keeps its refs in a reftable works', async () => {
  const project = await scriptedRun({
    tasks: { a: 'touch a "$(git rev-parse --git-path index.lock)"' },
    settings: { checks: { test: 'test -e a' } },
  });
  project.git('refs', 'migrate', '--ref-format=reftable');

  await finishes(project.run());

  expect(project.landedFiles()).toContain('a');
  expect(project.git('worktree', 'list').split('\n')).toHaveLength(1);
});

test('a git that is too old is named', async () => {
  const project = await scriptedRun({ tasks: { a: 'touch a' } });
  const tools = checkout(scratchFolder());
  const git = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
  tools.write({
    git: `#!/bin/sh\n[ "$1" = version ] && echo git version 2.9.5 || exec ${git} "$@"`,
  });
  chmodSync(tools.path('git'), 0o755);

  const { stderr } = await project.cli(['land'], {
    env: { PATH: `${tools.root}:${process.env.PATH}` },
  });

  expect(stderr).toContain('Baton needs git 2.34 or later, and this is 2.9');
});
