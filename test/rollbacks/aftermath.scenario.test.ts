import { expect, test } from 'vitest';
import { DAY, MINUTE } from '../../src/kernel/clock.ts';
import { onEachDatabase, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';
import { deployed } from './deployment.ts';

const NOTICE = [expect.stringContaining('Do not deploy v2')];

onEachDatabase('after a rollback', (database) => {
  test('each working agent is told once, and briefs mention it for a day', async () => {
    const { project, clock, corrupt } = await deployed({ database });
    const connect = async () => queueOf(await project.hub({ role: 'agent', clock: clock.now }));
    const connected = await connect();
    await connected.add('a');
    await connected.add('b');
    await connected.take('stays', { task_id: 'a' });
    const { claim_id } = await (await connect()).take('reconnects', { task_id: 'b' });

    await corrupt();

    const noteOnB = async () =>
      (await connect()).call('log_progress', { task_id: 'b', claim_id, message: 'Working' });
    expect((await connected.get('a')).warnings).toEqual(NOTICE);
    expect((await connected.get('a')).warnings).toBeUndefined();
    await (await project.hub({ clock: clock.now })).call('list_decisions', {});
    expect((await noteOnB()).warnings, "a person's call in between took nothing").toEqual(NOTICE);
    expect((await noteOnB()).warnings).toBeUndefined();
    expect((await connected.take('today')).brief).toContain('Do not deploy v2');
    clock.advance(DAY);
    expect((await connected.take('tomorrow')).brief).not.toContain('Do not deploy v2');
  });

  test('the fix goes out to 10%, 50% and 100% in turn, while it is healthy', async () => {
    const { corrupt, update, reportRates } = await deployed({ database });
    const words = { fix: 'Merged', regression: 'The suite passed', security_review: 'Not needed' };
    const step = (redeploy_percent, redeploy_version = 'v3') =>
      update({ redeploy_version, redeploy_percent, ...words });
    await corrupt();

    expect((await refusal(step(10))).code).toBe('ROOT_CAUSE_REQUIRED');
    await update({ root_cause: 'A missing total' });
    expect((await refusal(step(10, 'v2'))).code).toBe('VERSION_ROLLED_BACK');
    expect((await refusal(step(50))).code).toBe('STEP_OUT_OF_TURN');
    await step(10);
    await step(10);
    expect((await refusal(step(50))).code).toBe('ROLLOUT_UNOBSERVED');
    await reportRates('v3', [20]);
    expect((await refusal(step(50))).code).toBe('ROLLOUT_UNHEALTHY');
    await reportRates('v3', [0]);
    await step(50);
    await reportRates('v3', [0]);

    expect((await step(100)).redeploy.steps.map(({ percent }) => percent)).toEqual([10, 50, 100]);
  });
});

test('a rollout needs evidence of its fix, its regression and its security review', async () => {
  const { project, clock, corrupt, record } = await deployed();
  const agent = queueOf(await project.hub({ role: 'agent', clock: clock.now, remote: true }));
  const complete = async (task_id, operation = 'finish') => {
    clock.advance(MINUTE);
    await agent.take('worker', { task_id });
    await (operation === 'finish' ? agent.finish(task_id) : agent.call(operation, { task_id }));
  };
  const start = (sources) =>
    agent.call('update_rollback', { redeploy_version: 'v3', redeploy_percent: 10, ...sources });
  const objection = async (fix, regression) => (await refusal(start({ fix, regression }))).message;
  for (const id of ['early', 'fix', 'unproven', 'suite']) await agent.add(id);
  await corrupt();
  await agent.call('update_rollback', { root_cause: 'A missing total' });
  const security = (await record()).follow_ups.find(({ role }) => role === 'security').task_id;

  const { code, message, details } = await refusal(start({}));
  expect([code, message]).toEqual([
    'REDEPLOY_NOT_CLEARED',
    expect.stringContaining('needs evidence of the fix'),
  ]);
  expect(details.lacking).toEqual(['fix', 'regression', 'security_review']);
  for (const id of [security, 'early']) await complete(id);
  expect(await objection('fix', 'early')).toContain('fix is queued');
  await complete('fix');
  await complete('unproven', 'mark_done');
  expect(await objection('fix', 'early')).toContain('before the fix');
  expect(await objection('fix', 'fix')).toContain('is the fix itself');
  expect(await objection('fix', 'unproven')).toContain('no evidence');
  expect(await objection('fix', 'It all works')).toContain('no task');
  await complete('suite');

  expect((await start({ fix: 'fix', regression: 'suite' })).redeploy.clearances).toMatchObject([
    { item: 'fix', source: 'fix', evidence: 'reported' },
    { item: 'regression', source: 'suite', evidence: 'reported' },
    { item: 'security_review', source: security, evidence: 'reported' },
  ]);
});

test('only a passing verdict of the smoke test ticks its item', async () => {
  const { call, corrupt, record } = await deployed();
  const queue = queueOf({ call });
  const isTicked = async () =>
    (await record()).checklist.find(({ item }) => item === 'functionality_verified').done;
  await corrupt();
  const { task_id } = (await record()).follow_ups.find(({ role }) => role === 'qa');

  await call('mark_done', { task_id, notes: 'Could not run' });
  expect(await isTicked()).toBe(false);
  await call('retry_task', { task_id, force: true });
  await queue.take('worker', { task_id });
  await queue.finish(task_id);
  expect(await isTicked()).toBe(true);
});

test('people are notified of its start and its end', async () => {
  const notifications = { command: 'echo "$BATON_TITLE" >> .git/told' };
  const { project, corrupt } = await deployed({ settings: { notifications } });

  await corrupt();

  const told = () => project.exists('.git/told') && project.read('.git/told');
  await expect.poll(told).toContain('ROLLBACK-001 is rolling back v2 → v1');
  await expect.poll(told).toContain('ROLLBACK-001 rolled back v2 → v1');
});

test("the entry is added to the user's DECISIONS.md, in its line ends", async () => {
  const ours = '\uFEFF# Ours\r\n\r\nWe use tabs.';
  const { project, corrupt } = await deployed({ files: { 'DECISIONS.md': ours } });

  await corrupt('v2', { details: 'Totals\n# vanish' });

  const text = project.read('DECISIONS.md');
  expect(text.startsWith(`${ours}\r\n\r\n## ROLLBACK-001`)).toBe(true);
  expect(text).not.toMatch(/[^\r]\n|^# vanish/m);
  expect(project.exists('docs/DECISIONS.md')).toBe(false);
});

test('each role gets its task, and the root cause must be recorded to finish that one', async () => {
  const { call, corrupt, update, record } = await deployed();
  const queue = queueOf({ call });
  await corrupt('v2', { affected_components: ['mailer', 'llm-gateway'] });
  const { follow_ups } = await record();
  expect(follow_ups.map(({ role }) => role).join()).toBe(
    'devops,aiops,qa,security,development,orchestrator',
  );

  const { task_id } = await queue.take('worker', { task_id: follow_ups[4].task_id });
  expect((await refusal(queue.finish(task_id))).code).toBe('ROOT_CAUSE_REQUIRED');
  await refusal(update({ checked: ['root_cause_identified'] }));
  await update({ root_cause: 'A missing total' });

  expect((await queue.finish(task_id)).status).toBe('complete');
});

test('stages past their limits are marked, and stability takes five healthy minutes', async () => {
  const { call, clock, report, reportRates, record } = await deployed();
  const overdue = async () =>
    (await record()).stages.flatMap(({ stage, overdue }) => (overdue ? stage : []));
  const isStable = async () =>
    (await record()).checklist.find(({ item }) => item === 'monitoring_stable').done;
  const { decision_id } = await report('v2', { p0_bug: true });
  clock.advance(5 * MINUTE);
  expect(await overdue()).toEqual([]);
  clock.advance(1);
  await call('approve_decision', { decision_id });

  await reportRates('v1', [0, 0, 0, 9, 0, 0, 0, 0, 0]);
  expect([await isStable(), await overdue()]).toEqual([false, ['assess']]);
  await reportRates('v1', [0]);
  clock.advance(DAY);

  expect(await isStable()).toBe(true);
  expect(await overdue()).toEqual(['assess', 'communicate', 'investigate']);
});
