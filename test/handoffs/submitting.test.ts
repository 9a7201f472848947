import { expect, test } from 'vitest';
import { validateHandoff } from '../../src/index.ts';
import { newProject, onEachDatabase, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';
import { handoffOf } from './sample.ts';

onEachDatabase('submitting a handoff', (database) => {
  const open = async () => queueOf(await newProject({ database }).hub({ remote: true }));
  const invalid = (timestamp = 'today', agent = 'Developer') =>
    handoffOf({ header: { timestamp, agent } });

  test('the second refusal has an example, and the third asks a person, with the history', async () => {
    const { call } = await open();
    const first = await refusal(call('submit_handoff', invalid('Monday')));
    expect(first).toMatchObject({
      code: 'HANDOFF_INVALID',
      details: { attempt: 1, attempts_left: 2 },
    });
    expect(first.details.example).toBeUndefined();
    const another = await refusal(call('submit_handoff', invalid('today', 'Designer')));
    expect(another.details.attempt).toBe(1);

    const second = await refusal(call('submit_handoff', invalid('Tuesday')));
    expect(validateHandoff(second.details.example, { strict: true }).valid).toBe(true);
    const { escalation_id } = (await refusal(call('submit_handoff', invalid('Friday')))).details;
    const decision = await call('get_decision', { decision_id: escalation_id });
    expect(decision.details).toMatch(/Monday.*Tuesday.*Friday/s);
    const fourth = await refusal(call('submit_handoff', invalid()));
    expect(fourth.details.escalation_id).toBe(escalation_id);
    expect((await call('list_handoffs', {})).total).toBe(0);

    await call('submit_handoff', handoffOf());
    expect((await call('get_status', {})).decisions_total).toBe(0);
    expect((await refusal(call('submit_handoff', invalid()))).details.attempt).toBe(1);
  });

  test('a repeat is recorded once, unknown keys are kept, and warnings are shown', async () => {
    const { call } = await open();
    const document = handoffOf({ verification: undefined, mood: 'fine' });
    const first = await call('submit_handoff', document);
    expect(first.warnings).toEqual([expect.stringContaining('no verification section')]);
    const again = await call('submit_handoff', { handoff: JSON.stringify(document) });
    expect(again).toMatchObject({ handoff_id: first.handoff_id, repeated: true });
    expect((await call('get_handoff', { handoff_id: '1' })).document.mood).toBe('fine');
  });

  test.each([
    ['complete', 'proceed'],
    ['partial', 'continue'],
  ])("a %s one reaches the next agent's brief", async (status, next_step) => {
    const { call } = await open();
    const receipt = await call('submit_handoff', handoffOf({ header: { status } }));
    expect(receipt).toMatchObject({ next_step, escalation_id: null });
    expect((await call('start_session', { agent_type: 'qa-engineer' })).brief).toContain(
      'Test refunds',
    );
  });

  test.each([
    ['blocked', 'resolve_blocker', 'L1'],
    ['failed', 'escalate', 'L2'],
  ])('a %s one holds its task until somebody answers', async (status, next_step, level) => {
    const queue = await open();
    await queue.add('A');
    await queue.take();
    const blockers = [{ description: 'No sandbox key', resolution_path: 'Ask billing' }];
    const receipt = await queue.call('submit_handoff', {
      ...handoffOf({ header: { status }, blockers }),
      task_id: 'A',
    });
    expect(receipt.next_step).toBe(next_step);
    expect((await queue.get('A')).status).toBe('blocked');
    expect((await queue.call('get_status', {})).decisions).toMatchObject([{ level }]);
    await queue.call('answer_decision', { decision_id: receipt.escalation_id, option: 'resume' });
    expect((await queue.take()).brief).toContain('No sandbox key');
  });

  test('words alone answer one whose options Baton would not act on', async () => {
    const queue = await open();
    const answer = 'Use the key in the vault';
    const blocked = handoffOf({
      header: { status: 'blocked' },
      blockers: [{ description: 'No sandbox key', resolution_path: 'Ask billing' }],
    });
    const resolve = async (handoff) => {
      const { escalation_id } = await queue.call('submit_handoff', handoff);
      return queue.call('resolve_escalation', { escalation_id, answer });
    };
    expect((await resolve(blocked)).outcome).toMatchObject({ option: null, answer });
    await queue.add('A');
    const holdingTask = await refusal(resolve({ ...blocked, task_id: 'A' }));
    expect(holdingTask.message).toContain('choose resume, cancel.');

    const reject = () => refusal(queue.call('submit_handoff', invalid()));
    await reject();
    await reject();
    const decision_id = (await reject()).details.escalation_id;
    const { outcome } = await queue.call('answer_decision', { decision_id, answer });
    expect(outcome).toMatchObject({ option: null, answer });
  });

  test('one that comes with a completion, a new phase or a gate is validated first', async () => {
    const queue = await open();
    const { plan_id } = await queue.call('create_plan', { title: 'Shop', phase: 'design' });
    await queue.add('A');
    await queue.take();
    const calls = [
      (handoff) => queue.finish('A', { handoff }),
      (handoff) => queue.call('update_plan', { plan_id, phase: 'build', handoff }),
      (handoff) => queue.call('request_gate', { gate: 'G5.1', handoff }),
    ];
    for (const [index, call] of calls.entries()) {
      expect((await refusal(call(invalid('today', `Agent ${index}`)))).code).toBe(
        'HANDOFF_INVALID',
      );
    }
    expect((await queue.get('A')).status).toBe('in_progress');
    expect((await queue.call('get_plan', { plan_id })).phase).toBe('design');
    expect((await queue.call('get_status', {})).decisions_total).toBe(0);

    for (const [index, call] of calls.entries())
      await call(handoffOf({ summary: `Step ${index}` }));
    expect((await queue.call('list_handoffs', {})).total).toBe(3);
  });

  test('memory_agent yields the same record', async () => {
    const { call } = await open();
    await call('memory_agent', { action: 'init', agent_type: 'Executor' });
    await call('memory_agent', {
      action: 'handoff',
      from_agent: 'Executor',
      to_agent: 'Reviewer',
      reason: 'Review it',
    });
    const { document } = await call('get_handoff', { handoff_id: 'HND-001' });
    expect(document).toMatchObject({ next_agent: 'Reviewer', next_action: 'Review it' });
    expect(validateHandoff(document).valid).toBe(true);
  });
});
