import { expect, test } from 'vitest';
import { newProject, onEachDatabase, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';
import { HOUR, MINUTE, question, withInbox } from './questions.ts';

const DEFAULTS_TO_B = { enabled: true, default_option: 'B', trigger_after_hours: 2 };

test('an escalation that breaks a rule is refused, with an example that is accepted', async () => {
  const { hub, ask, inbox } = await withInbox();
  const [recommended, other] = question().options;
  for (const [field, value] of [
    ['summary', undefined],
    ['options', undefined],
    ['options', [other]],
    ['options', [recommended, { ...other, recommendation: true }]],
    ['options', [recommended, { ...other, option: 'a' }]],
    ['deadline', '2030-01-02T00:00:00'],
    ['auto_resolution', { enabled: true }],
    ['auto_resolution', { enabled: true, default_option: 'C' }],
  ]) {
    expect(await refusal(ask({ [field]: value }))).toMatchObject({
      code: 'INVALID_ESCALATION',
      details: { field },
    });
  }
  expect(await inbox()).toEqual([]);
  const { details } = await refusal(hub.call('create_escalation', {}));
  expect(details.problems).toHaveLength(2);
  expect((await hub.call('create_escalation', details.example)).created).toBe(true);
});

test('a question with only options and a recommendation is due in a day, and waits', async () => {
  const { hub, clock, read } = await withInbox();
  const { summary, options } = question();
  const { escalation_id, filled_in } = await hub.call('create_escalation', { summary, options });
  clock.advance(48 * HOUR);

  expect(filled_in).toMatch(/2030-01-02T00:00:00.*no default option/);
  expect(await read(escalation_id)).toMatchObject({
    status: 'open',
    deadline: '2030-01-02T00:00:00.000Z',
    auto_resolution: { enabled: false },
  });
});

onEachDatabase('escalations', (database) => {
  test('a repeated question is one question, and a taken id costs only the id', async () => {
    const { ask, inbox } = await withInbox({ database });
    expect([await ask(), await ask()]).toEqual(['ESC-001', 'ESC-001']);
    expect(await ask({ id: 'ESC-001', summary: 'Another?' })).toBe('ESC-002');
    expect(await inbox()).toHaveLength(2);
  });

  test('of two answers at once, one stands, and the other is shown it', async () => {
    const { project, clock, ask, read } = await withInbox({ database });
    const decision_id = await ask();
    const answers = ['A', 'B'].map(async (option) => {
      const hub = await project.hub({ clock: clock.now, actor: `fan-of-${option}` });
      return hub.call('answer_decision', { decision_id, option });
    });
    const refused = (await Promise.allSettled(answers)).flatMap(({ reason }) => reason ?? []);
    const { outcome } = await read(decision_id);
    expect(outcome).toMatchObject({
      by: `fan-of-${outcome.option}`,
      at: expect.stringMatching(/^2030-01-01T00:00/),
    });
    expect(refused).toMatchObject([
      {
        code: 'ALREADY_DECIDED',
        message: expect.stringContaining(`chose ${outcome.option}`),
        details: { outcome },
      },
    ]);
  });

  test('a task resumes when all its questions are answered, by option or in words', async () => {
    const { queue, ask, answer } = await withInbox({ database });
    await queue.add('A');
    await queue.take();
    const first = await ask({ task_id: 'A' });
    const second = await ask({ task_id: 'A', summary: 'For how long?' });
    expect((await refusal(answer(first, 'C'))).message).toContain('choose A, B');
    await answer(first, 'b');
    expect((await queue.take()).task_id).toBeNull();
    await answer(second, 'Neither: until the browser closes');
    const { brief, retry_count } = await queue.take();
    expect(brief).toContain('In signed cookies');
    expect(brief).toContain('until the browser closes');
    expect(retry_count).toBe(0);
  });

  test('a task resumes when all its clarifications have ended, even by being cancelled', async () => {
    const { queue } = await withInbox({ database });
    await queue.add('A');
    await queue.set('A', 'blocked', { error: { message: 'Unclear' } });
    for (const id of ['B', 'C']) await queue.add(id, { context: { requesting_task: 'A' } });
    await queue.finish((await queue.take()).task_id);
    expect((await queue.get('A')).status).toBe('blocked');
    await queue.set('C', 'cancelled');
    expect((await queue.take()).brief).toContain('It is cancelled, so there is no answer');
  });

  test('an unanswered L1 rises to L2, out of the reach of agents', async () => {
    const { hub, clock, ask, read } = await withInbox({ database });
    const escalation_id = await ask({ level: 'L1' });
    clock.advance(59 * MINUTE);
    expect((await read(escalation_id)).level).toBe('L1');
    clock.advance(MINUTE);
    expect(
      (await refusal(hub.call('resolve_escalation', { escalation_id, option: 'A' }))).code,
    ).toBe('NEEDS_PERSON');
    expect(await read(escalation_id)).toMatchObject({ level: 'L2', status: 'open' });
  });

  test('the default applies visibly at its time, and never to what has none or to a gate', async () => {
    const { hub, clock, queue, ask, read, inbox } = await withInbox({ database });
    await queue.add('A');
    const id = await ask({ task_id: 'A', auto_resolution: DEFAULTS_TO_B });
    await ask({ summary: 'This one waits' });
    await hub.call('request_gate', { gate: 'G1' });
    clock.advance(2 * HOUR - 1);
    expect((await read(id)).status).toBe('open');
    clock.advance(1);
    expect((await queue.take()).brief).toMatch(/Nobody answered, so the default applied.*: B/);
    expect((await read(id)).outcome).toMatchObject({ option: 'B', automatic: true, by: 'baton' });
    clock.advance(10_000 * HOUR);
    expect((await inbox()).map(({ kind }) => kind)).toEqual(['gate', 'escalation']);
  });

  test('the default applies once, though four processes see it fall due', async () => {
    const { project, clock, hub, ask } = await withInbox({ database });
    const servers = await Promise.all([1, 2, 3, 4].map(() => project.mcp()));
    // Asked a day ago by this hub's clock, the questions are overdue by everybody else's.
    clock.advance(Date.now() - clock.now() - 24 * HOUR);
    await hub.call('request_gate', { gate: 'G1' });
    const ids = [];
    for (const summary of 'abcdef')
      ids.push(await ask({ summary, auto_resolution: DEFAULTS_TO_B }));

    await Promise.all(servers.map(({ call }) => call('get_status', {})));
    const { events } = await hub.call('list_events', { types: ['decision.resolved'] });
    expect(events.map(({ data }) => data.decision_id).sort()).toEqual(ids);
  });

  test('the inbox is ordered by severity, and then by the work that is held up', async () => {
    const { hub, queue, ask, inbox } = await withInbox({ database });
    await queue.add('lone');
    await queue.add('root');
    await queue.add('child', { dependencies: ['root'] });
    await queue.add('grandchild', { dependencies: ['child', 'root'] });
    for (const id of ['X', 'Y']) await queue.add(id, { gate_dependency: 'G2' });
    await ask({ summary: 'medium' });
    await ask({ summary: 'lone', severity: 'high', task_id: 'lone' });
    await hub.call('request_gate', { gate: 'G2' });
    await ask({ summary: 'root', severity: 'high', task_id: 'root' });
    await ask({ summary: 'critical', severity: 'critical' });
    expect(
      (await inbox()).map((item) => `${item.subject ?? item.summary} ${item.holds_up}`),
    ).toEqual(['critical 0', 'root 3', 'G2 2', 'lone 1', 'medium 0']);
  });

  /** Baton's own questions keep the rules that it holds agents to. */
  function expectToKeepTheRules({ options, deadline, auto_resolution, level }) {
    expect(options.filter(({ recommendation }) => recommendation)).toHaveLength(1);
    expect({ deadline, auto_resolution, level }).toMatchObject({
      deadline: expect.any(String),
      auto_resolution: { enabled: false },
      level: 'L2',
    });
  }

  test.each([
    ['retry', 'queued'],
    ['cancel', 'cancelled'],
    ['fail', 'failed'],
  ])('choosing %s for a spent task leaves it %s', async (option, status) => {
    const { queue, answer, inbox } = await withInbox({ database });
    await queue.add('A');
    for (let run = 1; run <= 3; run += 1) await queue.fail((await queue.take()).task_id);
    const [decision] = await inbox();
    expectToKeepTheRules(decision);
    await answer(decision.decision_id, option);
    expect((await queue.get('A')).status).toBe(status);
  });

  test('three invalid handoffs ask a person, who can grant fresh attempts', async () => {
    const { hub, answer, inbox } = await withInbox({ database });
    const submit = () => refusal(hub.call('submit_handoff', { handoff: { agent: 'Architect' } }));
    for (let attempt = 1; attempt <= 3; attempt += 1) await submit();
    const [decision] = await inbox();
    expectToKeepTheRules(decision);
    await answer(decision.decision_id, 'retry');
    expect((await submit()).details.attempt).toBe(1);
  });
});

test("an agent cannot withdraw a person's question by cancelling its task's parent", async () => {
  const queue = queueOf(await newProject().hub({ role: 'agent' }));
  await queue.add('parent');
  await queue.add('child', { parent: 'parent' });
  await queue.call('create_escalation', question({ task_id: 'child' }));

  expect(await refusal(queue.set('parent', 'cancelled'))).toMatchObject({ code: 'NEEDS_PERSON' });
  expect(await queue.get('child')).toMatchObject({ status: 'blocked' });
});
