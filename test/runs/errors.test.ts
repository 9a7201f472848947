import { rmSync } from 'node:fs';
import { onTestFinished, test, vi } from 'vitest';
import { withStandIns } from '../runner/stand-ins.ts';
import { newProject } from '../support/project.ts';
import { callCli, refusalsIn } from '../support/refusals.ts';
import { recordedRun } from './recorded-runs.ts';

test('a run is not steered if it is one of several, is stopping, or began in another clone', async () => {
  const project = newProject();
  const { call } = await project.hub();
  const refuses = await refusalsIn(project);
  const first = await recordedRun(project);
  const second = await recordedRun(project, { request: { exec: 'true' } });
  await refuses(() => call('pause_run', {}), 'SEVERAL_RUNS', 'RUN-001, RUN-002');

  await first.beat([], { wanted: 'stop' });
  await refuses(() => call('resume_run', { run_id: 1 }), 'RUN_STOPPING', 'RUN-001 is stopping');

  await second.beat([], { outcome: 'interrupted' });
  rmSync(project.path('.git/baton/requests'), { recursive: true });
  await refuses(
    () => call('resume_run', { run_id: 2 }),
    'RUN_NOT_HERE',
    /RUN-002 was started with --exec.*no record/,
  );
});

test('a run in the background says at once that its client is not installed', async () => {
  const project = newProject({
    settings: { runner: { workers: { builder: { agent: 'gemini' } } } },
  });
  const refuses = await refusalsIn(project);

  await refuses(
    () => callCli(project, ['run', '--detach'], withStandIns({})),
    'AGENT_NOT_INSTALLED',
    /gemini.*Install it/i,
  );
});

test('a runner that dies as it starts is quoted', async () => {
  const project = newProject({ settings: { runner: { workers: { builder: { exec: 'true' } } } } });
  const { call } = await project.hub();
  const refuses = await refusalsIn(project);
  vi.stubEnv('NODE_OPTIONS', '--require ./uninstalled.js');
  onTestFinished(() => void vi.unstubAllEnvs());

  await refuses(
    () => call('start_run', {}),
    'RUNNER_DIED',
    /before it had started.*uninstalled\.js/s,
  );
});
