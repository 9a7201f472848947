import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DAY } from '../../src/kernel/clock.ts';
import { isRunning } from '../support/processes.ts';
import { onEachDatabase } from '../support/project.ts';
import { checkout } from '../support/repository.ts';
import { BRANCH, finishes, scriptedRun, WITH_SIGNALS } from './scripted-run.ts';

/** Leaves a commit, an edit and an untracked file, and hangs with a grandchild. Resumed, it ends. */
const HALFWAY = `[ -e untracked.txt ] && touch resumed.txt && exit
  touch committed.txt; git add .; git commit -qm Begin
  echo edited > README.md; touch untracked.txt
  sh -c 'sleep 600 & echo $! > "$NOTES/grandchild"; wait' &
  await grandchild; signal worktree "$PWD"; wait`;

const ALL_THE_WORK = ['committed.txt', 'untracked.txt', 'resumed.txt'];

test('Ctrl-C ends every process and hands the task back, and clean-up keeps its work', async () => {
  const project = await scriptedRun({ tasks: { a: HALFWAY } });
  const run = project.start();
  const worktree = checkout(await project.signalled('worktree'));
  expect(project.git('status', '--porcelain')).toBe('');
  const whileRunning = await project.call('clean_worktrees', { force: true });
  expect(whileRunning.worktrees).toMatchObject([{ removed: false, reason: 'is being worked on' }]);

  run.child.kill('SIGINT');

  const { code, stdout } = await run.finished;
  expect(code).toBe(130);
  expect(stdout).toContain('Run the same command to resume');
  expect(isRunning(Number(project.note('grandchild')))).toBe(false);
  expect(await project.task('a')).toMatchObject({ status: 'queued', retry_count: 0 });

  expect((await project.cli(['clean'])).stdout).toMatch(/a\s+kept.*not in baton\/integration/);
  expect(worktree.git('diff', '--name-only', 'main', '--', ':!.agents').split('\n')).toEqual([
    'README.md',
    'committed.txt',
    'untracked.txt',
  ]);
  worktree.write({ 'mine.txt': 'Added by hand\n' });
  const [, ref] = /saved in (\S+)/.exec((await project.cli(['clean', '--force'])).stdout);
  expect(project.git('diff', '--name-only', 'main', ref, '--', ':!.agents')).toBe(
    'README.md\ncommitted.txt\nmine.txt\nuntracked.txt',
  );
  expect(existsSync(worktree.root)).toBe(false);
  expect(project.git('branch', '--list', 'baton/tasks/*')).toBe('');
});

test('a stop that arrives twice, as from `timeout`, is still an orderly one', async () => {
  const project = await scriptedRun({
    tasks: { a: `trap 'kill -TERM $(cat $NOTES/runner); exit' TERM; signal working; await never` },
  });
  const run = project.start();
  writeFileSync(join(project.notes, 'runner'), String(run.child.pid));
  await project.signalled('working');

  run.child.kill('SIGTERM');

  expect((await run.finished).stdout).toContain('Run the same command to resume');
});

onEachDatabase('after kill -9', (database) => {
  test('the next run resumes at once, and runs no landed task again', async () => {
    const project = await scriptedRun({
      database,
      tasks: { a: 'touch a.txt', b: { script: HALFWAY, dependencies: ['a'] } },
    });
    const run = project.start();
    await project.signalled('worktree');

    run.child.kill('SIGKILL');
    await run.finished;
    await expect.poll(() => isRunning(Number(project.note('grandchild')))).toBe(false);
    await finishes(project.run());

    expect(project.launches()).toEqual(['a exec-1 1.1', 'b exec-1 1.1', 'b exec-1 1.1']);
    expect(project.landedFiles()).toEqual(expect.arrayContaining(['a.txt', ...ALL_THE_WORK]));
    expect(project.landed('README.md')).toBe('edited');
  });
});

test('what an agent left when all died survives a clean-up a week later', async () => {
  const project = await scriptedRun({ tasks: { a: HALFWAY } });
  const run = project.start();
  const worktree = checkout(await project.signalled('worktree'));
  run.child.kill('SIGKILL');
  await run.finished;

  const later = await project.hub({ clock: () => Date.now() + 7 * DAY });
  const { worktrees } = await later.call('clean_worktrees', {});

  expect(worktrees).toMatchObject([{ removed: false, reason: 'has uncommitted files' }]);
  expect(worktree.git('log', '-1', '--format=%s')).toBe('Begin');
  expect([worktree.read('README.md'), worktree.exists('untracked.txt')]).toEqual([
    'edited\n',
    true,
  ]);
});

test('a runner that is killed while it lands has not moved the branch, and the next one lands', async () => {
  const check = `${WITH_SIGNALS} touch ignored.tmp
    case $PWD in */landing-*) signal landing; await resumed ;; esac`;
  const project = await scriptedRun({
    files: { '.gitignore': '*.tmp\n' },
    settings: { checks: { test: check } },
    tasks: { a: 'touch a.txt' },
  });
  const run = project.start();
  await project.signalled('landing');

  run.child.kill('SIGKILL');
  await run.finished;
  expect(project.git('rev-parse', BRANCH)).toBe(project.git('rev-parse', 'main'));
  project.signal('resumed');
  await finishes(project.run());

  expect(project.launches()).toHaveLength(1);
  expect(project.landings()).toBe('a: Do a');
  expect(project.git('worktree', 'list').split('\n')).toHaveLength(1);
});
