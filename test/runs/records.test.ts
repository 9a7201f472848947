import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { LONGEST_SILENCE } from '../../src/extensions/runs/api.ts';
import { moreWorkers } from '../../src/runner/roster.ts';
import { manualClock, newProject, onEachDatabase, refusal } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { recordedRun } from './recorded-runs.ts';

onEachDatabase('the record of a run', (database) => {
  test('a silent run is dead until it is heard from, unless somebody has stopped it', async () => {
    const project = newProject({ database });
    const clock = manualClock();
    const { call } = await project.hub({ clock: clock.now });
    const { run_id, beat } = await recordedRun(project, { clock: clock.now });
    const status = async () => (await call('get_run', { run_id })).status;

    clock.advance(LONGEST_SILENCE);
    expect(await status()).toBe('running');
    clock.advance(1);
    expect(await status()).toBe('died');
    expect((await refusal(call('pause_run', { run_id }))).message).toContain('runs resume RUN-001');
    expect((await refusal(call('stop_run', {}))).code).toBe('NO_LIVE_RUN');
    await beat(['Awake']);
    expect(await status()).toBe('running');

    clock.advance(LONGEST_SILENCE + 1);
    await call('stop_run', { run_id });
    await beat(['Too late']);
    expect(await call('get_run', {})).toMatchObject({
      status: 'died',
      lines: [{ message: 'Awake' }],
    });
  });

  test('a person is told once of a run whose process is gone, and not of one that is only silent', async () => {
    const project = newProject({ database, settings: { notifications: { command: 'true' } } });
    const clock = manualClock();
    const { call } = await project.hub({ clock: clock.now });
    await recordedRun(project, { clock: clock.now });
    const killed = await recordedRun(project, { clock: clock.now });
    await killed.beat([], { pid: spawnSync('true').pid });

    clock.advance(LONGEST_SILENCE + 1);
    expect((await call('get_run', { run_id: killed.run_id })).status).toBe('died');
    const { notifications } = await call('list_notifications', {});
    expect(notifications).toMatchObject([{ title: expect.stringContaining('RUN-002 died') }]);
  });

  test('live runs are listed first, and a call that names none of several is refused', async () => {
    const project = newProject({ database });
    const { call } = await project.hub();
    expect((await refusal(call('get_run', {}))).code).toBe('RUN_NOT_FOUND');
    await recordedRun(project);
    await (await recordedRun(project)).beat([], { outcome: 'finished' });
    await recordedRun(project);
    const listed = async (filter) =>
      (await call('list_runs', filter)).runs.map((run) => run.run_id);

    expect(await listed({})).toEqual(['RUN-003', 'RUN-001', 'RUN-002']);
    expect(await listed({ live: false })).toEqual(['RUN-002']);
    expect((await refusal(call('stop_run', {}))).message).toContain('RUN-001, RUN-003');
    expect((await refusal(call('stop_run', { run_id: 2 }))).code).toBe('RUN_ENDED');
    expect((await refusal(call('resume_run', { run_id: 'run-2' }))).code).toBe('RUN_FINISHED');
    expect((await refusal(call('change_run', { run_id: 1 }))).code).toBe('INVALID_ARGUMENT');

    await call('change_run', { run_id: 1, budget: 2.5, workers: 3 });
    await call('pause_run', { run_id: 1 });
    const lifted = await call('change_run', { run_id: 1, no_budget: true });
    expect(lifted).toMatchObject({ status: 'paused', workers: 3, budget_usd: null });
    expect((await call('get_run', { run_id: 3 })).status).toBe('running');
  });
});

test('status names a run that is going on, and one that died until another starts', async () => {
  const project = newProject();
  const status = async () => (await project.cli(['status'])).stdout;
  await (await recordedRun(project)).beat([], { outcome: 'died' });
  expect(await status()).toMatch(/RUN-001 died\..*baton runs resume RUN-001/);

  await (await recordedRun(project)).beat([], { wanted: 'pause' });
  const later = await status();
  expect(later).toContain('RUN-002 is paused');
  expect(later).not.toContain('RUN-001');
});

test('a request never supplies a command, nor brings back one that was typed', async () => {
  const settings = { runner: { workers: { builder: { exec: 'true' } } } };
  const project = newProject({ settings });
  const { as } = await serve(project);
  const start = (input) => refusal(as('admin').call('start_run', input));

  expect((await start({ exec: 'touch x' })).message).toContain('exec: is never taken');
  expect((await start({ agent: 'touch x' })).message).toContain('There are: builder, claude');
  expect((await start({ agent: 'bulder' })).message).toContain('Did you mean "builder"?');
  expect((await start({ plan: 'a', goal: 'b' })).code).toBe('INVALID_ARGUMENT');
  expect((await as('viewer').call('list_runs')).total).toBe(0);

  const { run_id, beat } = await recordedRun(project, { request: { exec: 'KEY=hunter2 agent' } });
  await beat([], { outcome: 'interrupted' });
  expect((await refusal(as('admin').call('resume_run', { run_id }))).code).toBe('LOCAL_ONLY');
  expect(JSON.stringify(await as('viewer').call('get_run'))).not.toContain('hunter2');
});

test('a server that other machines reach launches nothing unless it is told to', async () => {
  const project = newProject();
  const { run_id, beat } = await recordedRun(project);
  await beat([], { outcome: 'stalled' });
  const proxied = { allowedHosts: ['baton.example.com'] };
  const closed = (await serve(project, proxied)).as('admin');
  const open = (await serve(project, { ...proxied, allowRuns: true })).as('admin');

  expect((await closed.call('get_run_choices')).obstacle).toContain('--allow-runs');
  expect((await refusal(closed.call('start_run'))).code).toBe('RUNS_NOT_ALLOWED');
  expect((await refusal(closed.call('resume_run', { run_id }))).code).toBe('RUNS_NOT_ALLOWED');
  expect((await open.call('get_run_choices')).obstacle).toBeNull();
  expect((await refusal(open.call('start_run'))).code).toBe('NO_WORKERS');
});

test('added workers take tasks, are shared among the kinds, and have names of their own', () => {
  const worker = (id: string, name: string, role = 'worker') => ({ id, name, settings: { role } });
  const roster = [
    worker('a@box', 'a'),
    worker('a-2@box', 'a-2'),
    worker('b-1@box', 'b'),
    worker('b-2@box', 'b'),
    worker('critic@box', 'critic', 'reviewer'),
  ];
  const added = (total: number) => moreWorkers(roster, total).map(({ id }) => id);

  expect(added(2)).toEqual([]);
  expect(added(9)).toEqual(['a-3@box', 'a-2-2@box', 'a-4@box', 'a-2-3@box']);
});
