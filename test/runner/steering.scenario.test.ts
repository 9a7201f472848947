import { expect, test } from 'vitest';
import { isRunning } from '../support/processes.ts';
import { onEachDatabase, refusal } from '../support/project.ts';
import { finishes, scriptedRun, WITH_SIGNALS } from './scripted-run.ts';
import { transcriptsOf } from './transcripts.ts';

const STEERABLE = `
  if grep -q "Make it blue" "$BATON_BRIEF_FILE"; then echo blue > colour.txt; echo Repainted; exit; fi
  echo red > colour.txt; touch kept.txt; printf 'Painting it \\033[31mred\\033[0m\\n'; signal painted; sleep 600`;

/** It makes its last edit as it is being ended. */
const STOPPABLE = `
  if [ -e last.txt ]; then touch resumed.txt; exit; fi
  trap 'touch last.txt; exit' TERM; touch first.txt; signal working $$; sleep 600 & wait`;

onEachDatabase('steering a run', (database) => {
  test('a message changes one result at no cost, and a stop holds another task until it is told more', async () => {
    const project = await scriptedRun({
      database,
      settings: { checks: { test: 'echo all is well' } },
      tasks: { paint: STEERABLE, halt: STOPPABLE },
    });
    const { call } = project;
    const run = project.startCli(['run', '--exec', `exec ${project.agent}`, '--workers', '2']);
    const pid = Number(await project.signalled('working'));
    await project.signalled('painted');
    const watching = project.startCli(['watch', 'paint']);

    await expect.poll(() => watching.output.stdout).toContain('Painting it red\n');
    const { files } = await call('get_diff', { task_id: 'paint' });
    expect(files.map(({ path }) => path)).toEqual(['colour.txt', 'kept.txt']);
    expect(files[0].patch).toContain('+red');

    expect(await call('stop_agent', { task_id: 'halt' })).toMatchObject({ status: 'blocked' });
    expect(isRunning(pid)).toBe(false);
    const saved = await call('get_diff', { task_id: 'halt' });
    expect(saved.files.map(({ path }) => path)).toEqual(['first.txt', 'last.txt']);

    const told = await project.cli(['tell', 'paint', 'Make it blue']);
    expect(told.stdout).toMatch(/exec-\d is being interrupted/);
    expect((await run.finished).code).toBe(1);

    expect(project.landed('colour.txt')).toBe('blue');
    expect(project.landedFiles()).toContain('kept.txt');
    expect(await project.task('paint')).toMatchObject({
      retry_count: 0,
      claims: [{ attempts: 0 }],
    });
    expect(await project.task('halt')).toMatchObject({ status: 'blocked', retry_count: 0 });
    expect(project.launches().filter((line) => line.startsWith('halt'))).toHaveLength(1);
    expect((await call('list_messages', { task_id: 'paint' })).messages).toMatchObject([
      { text: 'Make it blue', delivered_by: 'launch', delivered_at: expect.any(String) },
    ]);
    expect(await transcriptsOf(call, 'paint')).toMatchObject([
      { outcome: 'It was interrupted for a message.', run_id: 'RUN-001' },
      {
        outcome: 'The task is complete.',
        entries: [
          { kind: 'prompt' },
          { kind: 'output', text: 'Repainted\n' },
          { kind: 'check', text: 'all is well', failed: false },
        ],
      },
    ]);
    const { stdout: watched } = await watching.finished;
    expect(watched).toMatch(
      /red\n.*interrupted.*starts at.*Repainted\n.*✓ test passed.*paint is complete/s,
    );
    // A message counts as delivered at the agent's first output, so either may be seen first.
    expect(watched).toMatch(/interrupted.*delivered to exec-\d[^\n]*\n +Make it blue/s);

    expect(await refusal(call('tell_agent', { task_id: 'paint', text: 'More' }))).toMatchObject({
      code: 'NO_AGENT',
      message: expect.stringContaining('baton revise paint'),
    });
    expect(await refusal(call('stop_agent', { task_id: 'halt' }))).toMatchObject({
      code: 'NO_AGENT',
    });
    await call('tell_agent', { task_id: 'halt', message: 'Go on now' });
    await finishes(project.run());
    expect(project.note('halt.1.1.md')).toContain('Go on now');
    expect(project.landedFiles()).toEqual(expect.arrayContaining(['last.txt', 'resumed.txt']));
  });
});

test('a message that comes during the checks keeps the work from being accepted without it', async () => {
  const project = await scriptedRun({
    settings: { checks: { test: `${WITH_SIGNALS} signal checking; await told` } },
    tasks: { a: 'touch a.txt; if grep -q "Add b" "$BATON_BRIEF_FILE"; then touch b.txt; fi' },
  });
  const run = project.start();
  await project.signalled('checking');

  await project.call('tell_agent', { task_id: 'a', message: 'Add b' });
  project.signal('told');

  await finishes(run.finished);
  expect(project.landedFiles()).toContain('b.txt');
  expect(await project.task('a')).toMatchObject({ claims: [{ attempts: 0 }] });
});

test('a reviewer is recorded too, and one that is stopped leaves the review to a person', async () => {
  const project = await scriptedRun({
    settings: { review: { agent: 'always', person: 'never' } },
    tasks: {
      a: '[ $BATON_ROLE = worker ] && touch a.txt && exit; echo Reading; signal reviewing; sleep 600',
    },
  });
  const run = project.start();
  await project.signalled('reviewing');

  await project.call('stop_agent', { task_id: 'a' });

  expect((await run.finished).stdout).toContain('It now waits for a person.');
  expect(await transcriptsOf(project.call, 'a')).toMatchObject([
    { role: 'worker', outcome: 'Its work is held for review.' },
    {
      role: 'reviewer',
      outcome: expect.stringContaining('stopped it'),
      entries: [{ kind: 'prompt' }, { text: 'Reading\n' }],
    },
  ]);
});
