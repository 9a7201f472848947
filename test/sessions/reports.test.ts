import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { openAgent, planWith, QUESTION, statsWith } from '../support/agents.ts';
import { newProject, onEachDatabase, refusal } from '../support/project.ts';
import { queueOf, remoteQueue } from '../support/queue.ts';

const NEEDS_FILE = { checks: { test: 'test -f ok.txt' } };

onEachDatabase("an agent's own account", (database) => {
  test('is compared only in the counters that it gives, as they stood at the handoff', async () => {
    const agent = await openAgent(await newProject({ database }).hub(), 'Executor');
    await agent.read('README.md');
    await agent.handOff('Coordinator', { handoff_stats: { files_read: 1, tool_call_count: 1 } });
    await agent.read('README.md');

    expect(await agent.complete()).toMatchObject({
      handoff_stats: { files_read: 2 },
      stats_validation: { matches: true, discrepancies: [] },
      discrepancies: 0,
    });
  });

  test('is taken in the full form, with a recommendation and a list of files', async () => {
    const project = newProject({ database });
    const hub = await project.hub();
    const { workspace_id } = await hub.call('memory_workspace', {
      action: 'register',
      workspace_path: project.root,
    });
    const plan_id = await planWith(hub, ['A']);
    const agent = await openAgent(hub, 'Executor', { plan_id });
    project.write({ 'src/login.ts': 'a', 'src/extra.ts': 'b' });

    await hub.call('memory_agent', {
      action: 'handoff',
      workspace_id,
      plan_id,
      from_agent: 'Executor',
      to_agent: 'Coordinator',
      reason: 'Ready for review',
      data: {
        recommendation: 'Reviewer',
        steps_completed: 3,
        files_modified: ['./src/login.ts', 'src/logout.ts'],
        handoff_stats: statsWith({ steps_completed: 3 }),
      },
    });

    expect(await agent.complete()).toMatchObject({
      stats_validation: { discrepancies: [{ metric: 'steps_completed', expected: 0, actual: 3 }] },
      findings: [
        { kind: 'files_not_changed', subjects: ['src/logout.ts'] },
        { kind: 'files_not_reported', subjects: ['src/extra.ts'] },
      ],
      discrepancies: 3,
    });
  });

  test('is refused, and not kept, if a count is no number', async () => {
    const agent = await openAgent(await newProject({ database }).hub({ remote: true }), 'Executor');

    const error = await refusal(
      agent.handOff('Coordinator', { handoff_stats: { files_read: 'many' } }),
    );

    expect(error.message).toContain('data.handoff_stats.files_read');
    const session = await agent.complete();
    expect(session.handoffs).toEqual([]);
    expect(session.stats_validation).toBeUndefined();
  });
});

onEachDatabase("a queue worker's session", (database) => {
  test('counts refusals, false passes, and changes outside the scope', async () => {
    const project = newProject({ database, settings: NEEDS_FILE });
    const queue = queueOf(await project.hub());
    await queue.add('a', { scope: ['src/**'] });
    await queue.add('b');
    const { session_id } = await queue.take('w1');
    await refusal(queue.finish('a'));
    project.write({ 'ok.txt': 'ok' });
    await queue.finish('a');
    await queue.take('w1');
    await queue.finish('b');

    expect(await queue.call('get_session', { session_id })).toMatchObject({
      handoff_stats: statsWith({
        steps_attempted: 2,
        steps_completed: 2,
        tool_call_count: 5,
        tool_retries: 1,
        scope_escalations: 1,
      }),
      findings: [{ kind: 'checks_not_passed', task_id: 'a', subjects: ['test'] }],
    });
    expect((await queue.call('get_stats', { by: 'worker' })).rows).toMatchObject([
      {
        id: 'w1',
        first_try_pass_rate: 0.5,
        refused_completions: 1,
        discrepancies: 1,
        files_read: null,
      },
    ]);
  });

  test('counts an escalation of scope, and no other', async () => {
    const hub = await newProject({ database }).hub({ remote: true });
    const agent = await openAgent(hub, 'Executor');
    for (const type of ['scope', 'technical']) {
      await hub.call('create_escalation', { ...QUESTION, type, summary: `A ${type} question` });
    }
    expect((await agent.complete()).handoff_stats.scope_escalations).toBe(1);
  });

  test('becomes a Revisionist on a task that has failed, and reports when that is done', async () => {
    const project = newProject({ database });
    const [first, second] = [await remoteQueue(project), await remoteQueue(project)];
    await first.add('a');
    await first.take('w1');
    await first.fail('a', { error: { message: 'The fixture is stale' } });
    const { session_id } = await second.take('w2');
    await second.finish('a', { notes: 'Made the fixture again' });

    expect((await second.call('list_incident_reports', { task_id: 'a' })).reports).toMatchObject([
      {
        session_id,
        agent_type: 'Revisionist',
        root_cause_analysis: '"Do a" failed: The fixture is stale',
        resolution_actions: ['Made the fixture again'],
      },
    ]);
    const { results } = await second.call('search', { query: 'stale fixtures', kind: ['report'] });
    expect(results).toMatchObject([{ id: session_id }]);
  });

  test('is split among the plans that it works on', async () => {
    const queue = await remoteQueue(newProject({ database }));
    await planWith(queue, ['A', 'B'], 'Two steps');
    await planWith(queue, ['C'], 'One step');
    for (let turn = 0; turn < 3; turn += 1) await queue.finish((await queue.take()).task_id);

    const { rows, totals } = await queue.call('get_stats', { by: 'plan' });
    expect(Object.fromEntries(rows.map((row) => [row.name, row.steps_completed]))).toEqual({
      'Two steps': 2,
      'One step': 1,
    });
    expect(totals).toMatchObject({ sessions: 1, steps_completed: 3, tool_call_count: 6 });
  });
});

test('a shell has one session across its commands, and its name stays text in CSV', async () => {
  const project = newProject();
  const worker = '=SUM(1,2)';
  const { json: started } = await project.cli(['session', 'start', '--worker', worker, '--json']);
  project.write({ 'a.txt': 'a' });
  const { json: ended } = await project.cli(['session', 'end', '--summary', 'Wrote a', '--json']);
  expect(ended).toMatchObject({
    session_id: started.session_id,
    state: 'completed',
    files_changed: ['a.txt'],
  });

  const { stdout } = await project.cli(['stats', '--format', 'csv']);
  expect(parse(stdout, { columns: true })).toMatchObject([
    { id: started.session_id, name: `'${worker}`, tool_call_count: '2', files_read: '' },
  ]);
});
