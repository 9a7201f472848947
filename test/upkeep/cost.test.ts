import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { DAY } from '../../src/kernel/clock.ts';
import { manualClock, newProject, onEachDatabase, refusal } from '../support/project.ts';
import { remoteQueue } from '../support/queue.ts';

async function accounted(cost = {}, database?) {
  const project = newProject({ database, settings: { cost } });
  const clock = manualClock();
  const queue = await remoteQueue(project, { clock: clock.now });
  return {
    project,
    clock,
    queue,
    cost: (input = {}) => queue.call('get_cost', input),
    async work(task_id: string, usage?, fields = {}) {
      await queue.add(task_id, fields);
      await queue.take(`${task_id}-worker`, { task_id });
      await queue.finish(task_id, { usage });
    },
  };
}

onEachDatabase('cost', (database) => {
  test('adds up by task, plan and session, failed runs included; unknown is not zero', async () => {
    const { queue, work, cost } = await accounted({}, database);
    const { plan_id } = await queue.call('create_plan', { title: 'Shop' });
    await work('silent');
    expect((await cost()).spent).toMatchObject({ runs: 1, cost_usd: null, input_tokens: null });

    await queue.add('hard', { plan_id });
    await queue.take('first');
    await queue.fail('hard', { usage: { input_tokens: 100, output_tokens: 10, cost_usd: 0.1 } });
    await queue.take('second');
    const usage = { input_tokens: 200, output_tokens: 20, cost_usd: 0.2 };
    await queue.finish('hard', { usage });
    await queue.finish('hard', { usage });

    const total = { input_tokens: 300, output_tokens: 30, cost_usd: 0.3, sources: ['reported'] };
    expect(await cost()).toMatchObject({
      spent: { ...total, runs: 3, runs_without_cost: 1 },
      groups: [{ title: 'Shop', ...total }, { cost_usd: null }],
    });
    expect((await cost({ by: 'task' })).groups).toMatchObject([{ id: 'hard' }, { id: 'silent' }]);
    expect((await cost({ by: 'session', plan_id })).groups).toMatchObject([
      { title: 'second', cost_usd: 0.2 },
      { title: 'first', cost_usd: 0.1 },
    ]);
  });

  test('a budget warns at 50% and stops at 90%, and a monthly one starts afresh', async () => {
    const { clock, work, cost } = await accounted({ budget_usd: 1, period: 'month' }, database);
    const states = [];
    for (const [index, cost_usd] of [0.49, 0.01, 0.39, 0.01].entries()) {
      await work(`task-${index}`, { cost_usd });
      states.push((await cost()).budgets[0].state);
    }
    expect(states).toEqual(['ok', 'warning', 'warning', 'stopped']);

    clock.advance(31 * DAY);

    expect(await cost()).toMatchObject({ spent: { cost_usd: 0.9 }, budgets: [{ used: 0 }] });
  });
});

test("prices are the user's, and apply to earlier runs that gave only tokens", async () => {
  const { project, queue, work, cost } = await accounted();
  const tokens = { input_tokens: 1_000_000, cached_input_tokens: 600_000, output_tokens: 100_000 };
  await work('a', { cost_usd: 99 });
  await queue.call('report_usage', { task_id: 'a', model: 'large-mini-2030', ...tokens });
  await work('b', { input_tokens: 5, output_tokens: 5, cost_usd: 1 });
  expect((await cost({ task_id: 'a' })).spent.cost_usd).toBeNull();

  const prices = {
    large: { input: 30, output: 30 },
    'large-mini': { input: 2, cached_input: 0.5, output: 10 },
  };
  project.commit({ 'baton.yaml': stringify({ cost: { prices } }) });

  // 0.4 × 2 + 0.6 × 0.5 + 0.1 × 10
  await expect
    .poll(async () => (await cost()).spent)
    .toMatchObject({ priced_usd: 2.1, cost_usd: 3.1 });
});

test('cost to complete gives its basis, and a range once there are three tasks', async () => {
  const { queue, work, cost } = await accounted({ plan_budgets_usd: { Next: 5, Absent: 1 } });
  const { plan_id } = await queue.call('create_plan', { title: 'Next' });
  for (const id of ['x', 'y', 'z']) await queue.add(id, { plan_id });
  await work('unmeasured');
  expect((await cost()).projection).toMatchObject({ remaining_tasks: 3, cost_usd: null });
  await work('a', { cost_usd: 1 });
  expect((await cost()).projection.cost_usd).toMatchObject({ expected: 3, low: null });
  await work('b', { cost_usd: 2 });
  await work('c', { cost_usd: 3 });

  // A mean of 2 and a variance of 1 give 6 ± 2√(3 + 9÷3).
  expect(await cost()).toMatchObject({
    projection: {
      cost_usd: { expected: 6, low: 1.101, high: 10.899 },
      basis: expect.stringContaining('at $2.00 each, the mean of 3 of 4 complete tasks'),
    },
    budgets: [{ plan_id, used: 0, state: 'ok' }],
    warnings: [expect.stringContaining('no plan "Absent"')],
  });
  expect((await cost({ plan_id })).projection.basis).toContain('from outside this plan');
});

test('a report needs a run and a figure that can be one', async () => {
  const { queue, work } = await accounted();
  const report = (fields) => refusal(queue.call('report_usage', fields));
  await work('done');
  await queue.add('new');

  expect((await report({ task_id: 'new', cost_usd: 1 })).code).toBe('NEVER_CLAIMED');
  expect((await report({ task_id: 'done' })).message).toContain('cost_usd');
  expect((await report({ task_id: 'done', input_tokens: -1 })).message).toContain('input_tokens');
});

test('baton cost marks what it does not know, and says no to a spent budget', async () => {
  const { project, work } = await accounted({ budget_usd: 1 });
  await work('known', { cost_usd: 0.95 });
  await work('silent');

  const { code, stdout } = await project.cli(['cost', '--by', 'task']);

  expect(code).toBe(1);
  expect(stdout).toMatch(/silent.*unknown\s*\nTotal.*\$0\.95\+/);
});
