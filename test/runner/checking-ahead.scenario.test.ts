import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { finishes, scriptedRun, WITH_SIGNALS } from './scripted-run.ts';

const SUITE = `echo 'TAP version 13'; echo 'ok 1 - adds'; [ -e quiet ] || echo 'ok 2 - subtracts'`;

/** The check notes each run in proof's checkout, and does `there` in it. */
function provenRun(tasks, there: string, others = {}) {
  const test = `${WITH_SIGNALS} case $PWD in */proof-*) echo >> $NOTES/probes; ${there} ;; esac; ${SUITE}`;
  return scriptedRun({
    tasks,
    settings: { checks: { test }, proof: { mode: 'report' }, ...others },
  });
}

test('a base is checked once for all its tasks, while their agents work, and proof compares with it', async () => {
  const tasks = {
    a: 'signal a; await base; echo 1 > a.js',
    b: 'signal b; await base; echo 1 > b.js; touch quiet',
  };
  const project = await provenRun(tasks, 'await a; await b; signal base');

  await finishes(project.run('--workers', '2', '--no-preflight'));

  expect(project.note('probes')).toBe('\n');
  expect((await project.task('a')).proof.flags).toEqual([]);
  expect((await project.task('b')).proof.flags).toMatchObject([
    { code: 'fewer_tests', message: expect.stringContaining('subtracts') },
  ]);
});

test("a base that fails beside the agent is checked again before proof's verdict", async () => {
  const project = await provenRun(
    { a: 'await base; echo 1 > a.js; touch quiet' },
    '[ -e $NOTES/base ] || { echo EADDRINUSE; signal base; exit 1; }',
  );

  await finishes(project.run('--no-preflight'));

  expect(project.note('probes')).toBe('\n\n');
  expect((await project.task('a')).proof.flags).toMatchObject([{ code: 'fewer_tests' }]);
  expect((await project.call('get_stats', {})).flaky_checks).toEqual([]);
});

test("a base is not checked ahead where that would take the only turn from the task's own checks", async () => {
  const project = await provenRun({ a: 'sleep 1; echo Words > notes.md' }, 'exit 1', {
    parallel_checks: 1,
  });
  await finishes(project.run('--no-preflight'));
  expect(existsSync(join(project.notes, 'probes'))).toBe(false);
});

test('a task that turns out to need no run on its base does not wait for it', async () => {
  const project = await provenRun(
    { a: 'await base; echo Words > notes.md' },
    'signal base; await never',
  );
  await finishes(project.run('--no-preflight'));
  expect(project.landedFiles()).toContain('notes.md');
});

/** `a` is being landed when `b` completes, and its check ends only once that of both has begun. */
function lastTwoBatches(verdictOnA: string) {
  const inLanding = `echo $(ls *.txt) >> $NOTES/landings
    if [ ! -e b.txt ]; then signal first; await second; ${verdictOnA}
    elif [ -e a.txt ]; then signal second; ${verdictOnA} || await never; fi`;
  const test = `${WITH_SIGNALS} case $PWD in */landing-*) ${inLanding} ;; esac`;
  return scriptedRun({
    settings: { checks: { test }, landing: { batch: 16 } },
    tasks: { a: 'await b; touch a.txt', b: 'signal b; await first; touch b.txt' },
  });
}

test('once no agent is at work, the next batch is checked beside the present one, and only once', async () => {
  const project = await lastTwoBatches('true');

  await finishes(project.run('--workers', '2', '--no-preflight'));

  expect(project.note('landings')).toBe('a.txt\na.txt b.txt\n');
  expect(project.landings()).toBe('a: Do a\nb: Do b');
});

test('if the present batch fails, the next is checked again without it', async () => {
  const project = await lastTwoBatches('false');
  project.start('--workers', '2', '--no-preflight');
  await expect.poll(project.landings).toBe('b: Do b');
});

test('Ctrl-C ends the set-up of a check that the next batch is waiting for', async () => {
  const setup = `${WITH_SIGNALS} if [ -e a.txt ] && [ -e b.txt ]; then signal second; await never; fi`;
  const test = `${WITH_SIGNALS} case $PWD in */landing-*) signal first; await second ;; esac`;
  const project = await scriptedRun({
    settings: { checks: { test }, landing: { batch: 16 }, worktrees: { setup } },
    tasks: { a: 'await b; touch a.txt', b: 'signal b; await first; touch b.txt' },
  });
  const run = project.start('--workers', '2', '--no-preflight');
  await expect.poll(() => run.output.stdout).toContain('landed as');
  await project.signalled('second');

  run.child.kill('SIGINT');

  expect((await run.finished).code).toBe(130);
});
