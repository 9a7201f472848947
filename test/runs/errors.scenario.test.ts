import { expect, test } from 'vitest';
import { newProject } from '../support/project.ts';
import { recordedRun, watchRuns } from './recorded-runs.ts';

test('of two people who resume a run at once, one is told that it is going on', async () => {
  const workers = { builder: { exec: 'true' } };
  const project = newProject({ settings: { runner: { workers } } });
  const { call } = await project.hub();
  watchRuns(call);
  await call('enqueue_task', { description: 'Wait for a person', gate_dependency: 'G1' });
  const { run_id, beat } = await recordedRun(project, { request: { wait: true } });
  await beat([], { outcome: 'interrupted' });

  const outcomes = await Promise.allSettled([1, 2].map(() => call('resume_run', { run_id })));

  expect(outcomes.flatMap(({ reason }) => reason ?? [])).toMatchObject([
    { code: 'RUN_IS_LIVE', message: expect.stringContaining('RUN-001 is going on already') },
  ]);
  const { events } = await call('list_events', { types: ['run.resumed'] });
  expect(events).toHaveLength(1);
});
