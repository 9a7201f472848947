import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { finishes, scriptedRun } from './scripted-run.ts';

const INSTALL = `
echo "\${PWD##*/}" >> "$NOTES/installs"
mkdir -p node_modules/lib
for name in edited disguised deleted; do cp deps.txt node_modules/lib/$name; done
printf '#!/bin/sh\\necho %s\\n' "$PWD" > node_modules/where; chmod +x node_modules/where
ln -s "$PWD/README.md" node_modules/link
cp deps.txt unignored.txt
`;

const IS_AS_INSTALLED = `
[ "$(ls node_modules/lib | xargs)" = "deleted disguised edited" ] || exit 11
for file in node_modules/lib/* unignored.txt; do cmp deps.txt $file || exit 12; done
[ "$(node_modules/where) $(readlink node_modules/link)" = "$PWD $PWD/README.md" ] || exit 13
[ ! -e stray.log ] && [ ! -e cache ] || exit 14
`;

const TAMPER = `
cd node_modules/lib; echo more >> edited; rm deleted; touch added
cp -p disguised "$NOTES/times"; echo XX > disguised; touch -r "$NOTES/times" disguised
cd ../..; touch stray.log; mkdir cache; touch cache/built
`;

const FILES = {
  '.gitignore': 'node_modules\n*.log\ncache\n',
  'deps.txt': 'v1\n',
  'install.sh': INSTALL,
  'inspect.sh': IS_AS_INSTALLED,
};

const WORKTREES = { setup: 'sh install.sh', inputs: ['deps.txt'], keep: ['cache'] };

test("tasks share worktrees and one set-up, and no agent's ignored files reach another or a landing", async () => {
  const work = `sh inspect.sh || exit; ls -i README.md >> "$NOTES/inodes"; touch $BATON_TASK_ID.txt`;
  // With one scope, each task waits for the last to land.
  const task = { scope: ['*.txt'], script: `${work}; ${TAMPER}` };
  const project = await scriptedRun({
    files: FILES,
    settings: {
      runner: { folder: 'trees' },
      worktrees: WORKTREES,
      checks: { test: 'case $PWD in */landing-*) sh inspect.sh ;; esac' },
    },
    tasks: { a: task, b: task, c: task, d: task },
  });

  await finishes(project.run());

  expect(project.launches()).toHaveLength(4);
  expect(project.landings().split('\n')).toHaveLength(4);
  expect(project.landedFiles()).not.toContain('unignored.txt');
  expect(project.note('installs')).toMatch(/^checkout-\S+\n$/);
  expect(new Set(project.note('inodes').trim().split('\n')).size).toBeLessThanOrEqual(2);
  expect(readdirSync(project.path('trees'))).toEqual(['.gitignore']);
});

test('the set-up runs again when an input changes, and once for workers that start together', async () => {
  const project = await scriptedRun({
    files: FILES,
    settings: { worktrees: WORKTREES, checks: { test: 'true' } },
    tasks: {
      a: 'sh inspect.sh && touch a.txt',
      upgrade: 'sh inspect.sh && echo v2 > deps.txt',
      b: { dependencies: ['upgrade'], script: 'sh inspect.sh && cp node_modules/lib/edited b.txt' },
    },
  });

  await finishes(project.run('--workers', '2', '--no-preflight'));

  expect(project.landed('b.txt')).toBe('v2');
  expect(project.note('installs').trim().split('\n')).toHaveLength(2);
});

test('what a killed run had in its pool is deleted, and its unsaved work is not', async () => {
  const project = await scriptedRun({
    files: FILES,
    settings: {
      runner: { folder: 'trees' },
      worktrees: WORKTREES,
      checks: { test: 'case $PWD in */landing-*) sh inspect.sh ;; esac' },
    },
    tasks: {
      a: `[ -e a.txt ] && exit; touch a.txt; ${TAMPER}
        for seed in ../pool-*/*/seed; do echo spoilt > $seed/node_modules/lib/edited; done
        signal working; sleep 40`,
      b: 'sh inspect.sh && touch b.txt',
    },
  });
  const first = project.start();
  await project.signalled('working');
  first.child.kill('SIGKILL');
  await first.finished;

  const { code, stdout } = await project.run();

  expect(code, stdout).toBe(0);
  expect(project.landedFiles()).toEqual(expect.arrayContaining(['a.txt', 'b.txt']));
  expect(readdirSync(project.path('trees'))).toEqual(['.gitignore']);
});
