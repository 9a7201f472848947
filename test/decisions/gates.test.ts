import { expect, test } from 'vitest';
import { onEachDatabase, refusal } from '../support/project.ts';
import { withInbox } from './questions.ts';

const PROVEN = { checks: { test: 'test -f fixed' }, gates: { G6: { checks: ['test'] } } };

onEachDatabase('gates', (database) => {
  async function setUp(settings) {
    const opened = await withInbox({ database, settings });
    const { call } = opened.hub;
    return {
      ...opened,
      request: (gate) => call('request_gate', { gate }),
      check: (gate) => call('check_gate', { gate }),
      approve: (decision_id, fields) => call('approve_decision', { decision_id, ...fields }),
      reject: (decision_id, reason) => call('reject_decision', { decision_id, reason }),
    };
  }

  test('hold only the tasks that name them, whose briefs then carry the conditions', async () => {
    const { queue, request, approve, check } = await setUp();
    await queue.add('gated', { gate_dependency: 'G4' });
    await queue.add('free');
    expect((await queue.take()).task_id).toBe('free');
    const { decision_id } = await request('g4');
    expect(await request('G4')).toMatchObject({ decision_id, status: 'pending', waiting_tasks: 1 });
    expect((await queue.take()).task_id).toBeNull();

    await approve('G4', { conditions: ['No new dependencies'] });
    expect((await queue.take()).brief).toContain('No new dependencies');
    expect(await check('G4')).toMatchObject({ approved: true, outcome: { by: 'owner' } });
    expect((await refusal(approve(decision_id))).code).toBe('ALREADY_DECIDED');
  });

  test('take their proof from checks that Baton ran, requested or not', async () => {
    const { project, request, approve, inbox } = await setUp(PROVEN);
    expect((await refusal(request('G6'))).code).toBe('GATE_CHECKS_FAILED');
    expect((await refusal(approve('G6'))).code).toBe('GATE_OBSTRUCTED');
    expect(await inbox()).toEqual([]);
    project.commit({ fixed: '' });
    expect(await request('G6')).toMatchObject({
      status: 'pending',
      proof: { checks: [{ name: 'test', passed: true }] },
    });
    expect((await inbox())[0].details).toContain('test passed');
  });

  test('are rejected only with a reason, and can then be requested again', async () => {
    const { request, reject, check } = await setUp();
    const first = await request('G2');
    expect((await refusal(reject('G2'))).details.field).toBe('reason');
    await reject('G2', 'Refunds are missing');
    expect(await check('G2')).toMatchObject({
      status: 'rejected',
      outcome: { answer: 'Refunds are missing' },
    });
    expect((await request('G2')).decision_id).not.toBe(first.decision_id);
  });

  test('pass an open L2, a critical blocker or a sub-gate only with a recorded reason', async () => {
    const { queue, ask, request, approve, check } = await setUp();
    await ask();
    await queue.add('A');
    await queue.set('A', 'blocked', { error: { message: 'No keys', severity: 'critical' } });
    await request('G5.1');
    const { obstacles } = (await refusal(approve('G5'))).details;
    expect(obstacles.join('\n')).toMatch(/ESC-001.*\n.*No keys\n.*G5\.1/);
    await approve('G5', { override: 'All concern the next release' });
    expect((await check('G5')).override).toEqual({
      reason: 'All concern the next release',
      obstacles,
    });
    expect((await check('G5.1')).approved).toBe(false);
  });

  test("include the user's own, and a misspelt one is refused", async () => {
    const { hub, request } = await setUp({ gates: { legal: { title: 'Licences' } } });
    expect((await hub.call('list_gates', {})).total).toBe(11);
    expect(await request('legal')).toMatchObject({ title: 'Licences', status: 'pending' });
    expect(await refusal(request('legl'))).toMatchObject({
      code: 'GATE_NOT_FOUND',
      message: expect.stringMatching(/Did you mean "legal"/i),
    });
  });

  test('hold their tasks again when reopened, and are not for agents to decide', async () => {
    const { project, clock, hub, queue, approve } = await setUp();
    await queue.add('A', { gate_dependency: 'G8' });
    const agent = await project.hub({ role: 'agent', clock: clock.now });
    expect((await refusal(agent.call('approve_decision', { decision_id: 'G8' }))).code).toBe(
      'FORBIDDEN',
    );
    await approve('G8');
    await hub.call('reopen_gate', { gate: 'G8' });
    expect((await queue.take()).task_id).toBeNull();
  });
});
