// Calls as the prompts that were written for other servers make them.
import { expect, test } from 'vitest';
import { openAgent, planWith } from '../support/agents.ts';
import { newProject, onEachDatabase, PASSED, refusal } from '../support/project.ts';
import { queueOf, remoteQueue } from '../support/queue.ts';

onEachDatabase("a plan's steps", (database) => {
  test('are inserted, moved, deleted and replaced, and offered in their new order', async () => {
    const queue = await remoteQueue(newProject({ database }));
    const plan_id = await planWith(queue, ['A', 'B', { task: 'C', depends_on: [1] }]);
    const steps = (action, input) => queue.call('memory_steps', { action, plan_id, ...input });
    const plan = (action, input) => queue.call('memory_plan', { action, plan_id, ...input });
    const outline = async () =>
      (await plan('get')).steps.map(({ task, status }) => `${task} ${status}`).join(', ');

    const step = { task: 'X', phase: 'Setup', type: 'standard', status: 'pending' };
    expect((await steps('insert', { at_index: 1, step })).warnings).toBeUndefined();
    await steps('move', { from_index: 3, to_index: 0 });
    expect(await outline()).toBe('C pending, A pending, X pending, B pending');
    expect((await refusal(steps('move', { from_index: 0, to_index: 4 }))).code).toBe(
      'STEP_NOT_FOUND',
    );
    await steps('delete', { step_index: 3 });
    await queue.finish((await queue.take()).task_id);
    expect(await outline()).toBe('C done, A pending, X pending');

    const updated = await plan('update', {
      steps: [{ task: 'Y', status: 'blocked', notes: 'No key' }, { task: 'X' }],
      goals: ['Sign in'],
      success_criteria: ['Under a second'],
    });
    expect(updated.warnings).toEqual([expect.stringContaining('TASK-003')]);
    expect(await outline()).toBe('Y blocked, X pending, C done');
    const { description } = await plan('update', { description: 'Logins.', goals: ['Sign out'] });
    expect(description).toBe(
      'Logins.\n\nGoals:\n- Sign out\n\nSuccess criteria:\n- Under a second',
    );
    expect((await queue.take()).brief).toContain('- Under a second');
  });
});

test('an agent validates itself, finds files and stores data, and hears of an unknown action', async () => {
  const files = { '.gitignore': 'out/', 'src/a/deep.ts': 'Refund', 'src/b.ts': '', 'out/c.ts': '' };
  const hub = await newProject({ files }).hub();
  expect((await hub.call('memory_agent', { action: 'validate' })).action).toBe('init');
  const plan_id = await planWith(hub, ['A']);
  const { call } = await openAgent(hub, 'Executor', { plan_id });
  const paths = async (action, input) => (await call('memory_filesystem', action, input)).paths;

  expect(await call('memory_agent', 'validate', { agent_type: 'Executor', plan_id })).toMatchObject(
    {
      action: 'continue',
      open_steps: [{ task: 'A' }],
    },
  );
  expect(await paths('tree', { path: 'src', max_depth: 1 })).toEqual(['src/a/', 'src/b.ts']);
  expect(await paths('search', { pattern: '*.ts' })).toEqual(['src/a/deep.ts', 'src/b.ts']);
  expect(await paths('search', { path: 'src', query: 'refund' })).toEqual(['src/a/deep.ts']);
  expect(await paths('search', { regex: 'b\\.ts$' })).toEqual(['src/b.ts']);
  expect(await paths('search', { regex: '^SRC', include: 'd*.ts' })).toEqual(['src/a/deep.ts']);
  expect((await refusal(paths('search', { regex: '(' }))).details.field).toBe('regex');
  await refusal(paths('tree', { path: '..' }));

  const data = { title: 'Prices', content: 'Whole cents.', source: 'cart.js' };
  await call('memory_context', 'knowledge_store', { slug: 'decision-prices', data });
  expect(await call('memory_context', 'knowledge_get', { slug: 'decision-prices' })).toMatchObject({
    title: 'Prices',
    content: expect.stringMatching(/^Whole cents\.[\s\S]*"source": "cart.js"/),
  });

  const { message } = await refusal(call('memory_steps', 'sort', { stepz: [] }));
  expect(message).toContain('"sort" is an unknown action of memory_steps');
});

test('a short handoff is blocked by its blockers, keeps its reason, and lacks no section', async () => {
  const hub = await newProject().hub({ remote: true });
  const agent = await openAgent(hub, 'Executor');
  const data = { summary: 'Half done', next_action: 'Get the key' };

  const clear = await agent.handOff('Reviewer', { blockers: ['None'] });
  const stuck = await agent.handOff(
    'Coordinator',
    { ...data, blockers: ['No key'] },
    'Out of ideas',
  );

  expect([clear.status, stuck.status]).toEqual(['complete', 'blocked']);
  expect([clear.warnings, stuck.warnings]).toEqual([undefined, undefined]);
  expect((await agent.complete()).handoffs[1].reason).toBe('Out of ideas');
  const { text } = await hub.call('get_session_log', { session_id: agent.session_id });
  expect(text).toMatch(/Half done[\s\S]*Reason: Out of ideas[\s\S]*Get the key/);
});

test('proof inside output counts as the verification', async () => {
  const queue = await remoteQueue(newProject());
  await queue.add('a');
  await queue.take();
  const finish = (verification) =>
    queue.call('complete_task', { task_id: 'a', output: { verification } });

  expect((await refusal(finish({ all_passed: false }))).code).toBe('VERIFICATION_FAILED');
  expect((await finish(PASSED)).evidence).toBe('reported');
});

test('output may hold anything else under the name verification', async () => {
  const queue = queueOf(await newProject({ settings: { checks: { test: 'true' } } }).hub());
  await queue.add('a');
  await queue.take();
  const output = { verification: 'Clicked through the cart' };

  expect(await queue.call('complete_task', { task_id: 'a', output })).toMatchObject({
    status: 'complete',
    warnings: expect.arrayContaining([expect.stringContaining('output.verification is kept')]),
  });
});

test('steps that are read and sent back stay as they are, however long', async () => {
  const hub = await newProject().hub();
  const plan_id = await planWith(hub, ['Round each price. '.repeat(30).trim(), 'B']);
  const { steps } = await hub.call('memory_plan', { action: 'get', plan_id });

  expect((await hub.call('memory_plan', { action: 'update', plan_id, steps })).steps).toEqual(
    steps,
  );
});
