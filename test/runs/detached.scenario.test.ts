import { expect, test } from 'vitest';
import { adding, writes } from '../goals/planned-run.ts';
import { scriptedRun } from '../runner/scripted-run.ts';
import { says as prints, withStandIns } from '../runner/stand-ins.ts';
import { isRunning } from '../support/processes.ts';
import { POSTGRES } from '../support/project.ts';
import { watchRuns } from './recorded-runs.ts';

const held = (name: string) => `signal ${name} $$; await go-${name}; echo done > ${name}.txt`;

test('a detached run is paused, given more workers, stopped and resumed from outside', async () => {
  const tasks = { a: held('a'), b: held('b'), c: held('c') };
  const project = await scriptedRun({ tasks, database: POSTGRES });
  const { read, reaches, says } = watchRuns(project.call);

  expect(await project.run('--detach')).toMatchObject({ code: 0, stdout: 'RUN-001\n' });
  await project.signalled('a');
  await project.call('pause_run', {});
  project.signal('go-a');
  await says('landed as');
  await project.call('change_run', { workers: 2 });
  await says('Now 2 agents work at once.');
  expect(project.launches()).toEqual(['a exec-1 1.1']);
  expect((await read()).status).toBe('paused');

  await project.call('resume_run', {});
  const agents = [await project.signalled('b'), await project.signalled('c')].map(Number);
  const atWork = async () => (await read()).seats.map(({ work }) => work?.task_id).sort();
  await expect.poll(atWork).toEqual(['b', 'c']);
  expect((await project.cli(['runs'])).stdout).toMatch(/RUN-001 +running.*\n.*exec-2 +b +Do b/s);

  expect((await project.cli(['stop', 'c'])).stdout).toContain('was stopped');
  expect(agents.map(isRunning)).toEqual([true, false]);
  await project.call('retry_task', { task_id: 'c' });
  expect((await project.cli(['stop'])).stdout).toContain('RUN-001 has ended (interrupted)');
  expect(agents.filter(isRunning)).toEqual([]);
  expect(await project.task('b')).toMatchObject({ status: 'queued', retry_count: 0 });

  for (const name of ['go-b', 'go-c']) project.signal(name);
  expect((await project.cli(['runs', 'resume'])).stdout).toContain('goes on with 2 workers');
  const { code, stdout } = await project.cli(['runs', 'follow']);
  expect(code).toBe(0);
  expect(stdout).toMatch(/a started by exec-1.*RUN-001 resumed.*Finished after/s);
  expect(await reaches('finished')).toMatchObject({ landed: 3, tasks_done: 3, is_live: false });
});

test('a run that was killed is shown as dead, and its work is taken up by a resume', async () => {
  const script = `[ -e draft.txt ] || { echo kept > draft.txt; signal a; await never; }`;
  const project = await scriptedRun({ tasks: { a: script } });
  const { read, reaches } = watchRuns(project.call);
  const runner = project.start();
  await project.signalled('a');
  expect(await read()).toMatchObject({ status: 'running', is_detached: false });

  runner.child.kill('SIGKILL');
  await runner.finished;
  expect((await project.cli(['runs'])).stdout).toContain('RUN-001 died.');
  expect((await project.cli(['runs', 'resume', '1'])).code).toBe(0);

  await reaches('finished');
  expect(project.landed('draft.txt')).toBe('kept');
});

test('a run that cannot start says so at once, or in its record if the preflight fails', async () => {
  const settings = { worktrees: { setup: 'echo no compiler; exit 3' } };
  const project = await scriptedRun({ tasks: { a: 'true' }, settings });
  const { reaches } = watchRuns(project.call);

  const nobody = await project.cli(['run', '--detach']);
  expect([nobody.code, nobody.stdout]).toEqual([2, '']);
  expect(nobody.stderr).toContain('NO_WORKERS');
  expect((await project.call('list_runs', {})).total).toBe(0);

  expect((await project.run('--detach', '--json')).json.run_id).toBe('RUN-001');
  expect((await reaches('failed')).error.code).toBe('PREFLIGHT_FAILED');
  const { stdout } = await project.cli(['runs', 'show']);
  expect(stdout).toMatch(/no compiler.*RUN-001 failed: No agent was launched/s);
});

test('what a run has cost counts against its budget after a resume', async () => {
  const settings = { cost: { prices: { codex: { input: 1, output: 1 } } } };
  const project = await scriptedRun({ settings, tasks: { a: '', b: '', c: '' } });
  const { reaches } = watchRuns(project.call);
  const usage = { input_tokens: 1_000_000, output_tokens: 1_000_000 };
  const codex = `touch $BATON_TASK_ID.txt; ${prints({ type: 'turn.completed', usage })}`;
  const standIns = withStandIns({ codex });

  const absent = await project.cli(['run', '--agent', 'gemini', '--detach'], standIns);
  expect(absent.stderr).toContain('gemini is not on the PATH');
  await project.cli(['run', '--agent', 'codex', '--budget', '1'], standIns);
  const asAgent = { env: { ...standIns.env, BATON_WORKER: 'codex-1' } };
  const lifted = await project.cli(['runs', 'resume', '--unlimited'], asAgent);
  expect(lifted.stderr).toContain('NEEDS_PERSON');
  await project.cli(['runs', 'resume', '--budget', '3'], standIns);

  expect(await reaches('stalled')).toMatchObject({ landed: 2, spending: { cost_usd: 4 } });
});

test('a request starts on a goal, and another on its plan alone once that is approved', async () => {
  const plan = writes({ title: 'Letters', tasks: [adding('a', { kind: 'chore' })] });
  const exec = `[ "$BATON_ROLE" = planner ] || { echo a > a.txt; exit; }\n${plan}`;
  const settings = { runner: { workers: { builder: { exec } } } };
  const project = await scriptedRun({ settings, tasks: { unplanned: '' } });
  const { reaches } = watchRuns(project.call);

  await project.call('start_run', { goal: 'Add the letters' });
  expect(await reaches('stalled')).toMatchObject({ goal: 'Add the letters', title: 'Letters' });
  const [{ decision_id }] = (await project.call('list_decisions', {})).decisions;
  expect((await project.cli(['approve', decision_id])).code).toBe(0);

  await project.call('start_run', { plan: 'Letters', agent: 'builder' });
  expect(await reaches('finished', 'RUN-002')).toMatchObject({ title: 'Letters', landed: 1 });
  expect(project.landed('a.txt')).toBe('a');
  expect((await project.task('unplanned')).status).toBe('queued');
});
