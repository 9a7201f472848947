import { expect, onTestFinished, test, vi } from 'vitest';
import { completeByHand } from './by-hand.ts';
import { finishes, scriptedRun, WITH_SIGNALS } from './scripted-run.ts';

/**
 * A folder stands for the port. The first run holds it until a second has failed on it, in words that
 * Baton does not know for a clash.
 */
const CHECK = `${WITH_SIGNALS}
if mkdir $NOTES/port; then
  [ -e $NOTES/held ] || { signal held $PWD; await clashed; }
  rmdir $NOTES/port; signal free
else
  echo 'The server did not start'; signal clashed $PWD; await free; exit 1
fi`;

async function runWithFixedPort(script: string, settings) {
  const project = await scriptedRun({
    tasks: { a: `signal working $PWD; ${script}` },
    settings: { checks: { test: CHECK }, ...settings },
  });
  vi.stubEnv('NOTES', project.notes);
  onTestFinished(() => void vi.unstubAllEnvs());
  const run = project.start('--no-preflight', '--workers', '1');
  return { project, run, worktree: await project.signalled('working') };
}

const IN_BATCHES = { landing: { batch: 16 }, proof: { mode: 'off' } };

test("a check ahead of landing that fails beside a worker's is held against nobody", async () => {
  const { project, run, worktree } = await runWithFixedPort('await held; touch a.js', IN_BATCHES);

  await completeByHand(project, 'b', { 'b.js': '' });
  await finishes(run.finished);

  expect(await project.signalled('clashed')).not.toBe(worktree);
  expect(project.launches()).toHaveLength(1);
  expect(await project.task('a')).toMatchObject({ status: 'complete', attempts: 0 });
  expect((await project.call('get_stats', {})).flaky_checks).toEqual([]);
});

test("a worker's check that fails beside one ahead of landing costs no attempt", async () => {
  const { project, run, worktree } = await runWithFixedPort('touch a.js', IN_BATCHES);
  expect(await project.signalled('held')).not.toBe(worktree);

  await completeByHand(project, 'b', { 'b.js': '' });
  await finishes(run.finished);

  expect(await project.task('b')).toMatchObject({ status: 'complete', attempts: 0 });
});

test("a worker's check that fails beside proof's run on its base costs no attempt", async () => {
  const { project, run, worktree } = await runWithFixedPort('await held; touch a.js', {
    proof: { mode: 'report' },
  });

  await run.finished;

  expect(await project.signalled('clashed')).toBe(worktree);
  expect(project.launches()).toHaveLength(1);
  expect(await project.task('a')).toMatchObject({ status: 'complete', attempts: 0 });
});
