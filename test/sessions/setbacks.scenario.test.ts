import { expect, test } from 'vitest';
import { HOUR } from '../../src/kernel/clock.ts';
import { openAgent, planWith } from '../support/agents.ts';
import { manualClock, newProject, onEachDatabase, refusal } from '../support/project.ts';
import { queueOf, remoteQueue } from '../support/queue.ts';

onEachDatabase('incident reports', (database) => {
  test('are one for each failed task, under its own plan, also after a retry by a person', async () => {
    const project = newProject({ database });
    const [first, mender] = [await remoteQueue(project), await remoteQueue(project)];
    const plans = [await planWith(first, ['A'], 'Cart'), await planWith(first, ['B'], 'Tax')];
    await first.take('w1', { task_id: 'TASK-001' });
    await first.fail('TASK-001', { error: { message: 'Stale fixture' } });
    await first.take('w1', { task_id: 'TASK-002' });
    await first.fail('TASK-002', { error: { message: 'No rates', recoverable: false } });
    await first.call('retry_task', { task_id: 'TASK-002' });

    for (const task_id of ['TASK-001', 'TASK-002']) {
      await mender.take('w2', { task_id });
      await mender.finish(task_id, { notes: `Mended ${task_id}` });
    }
    await mender.call('end_session', { summary: 'Mended both' });

    const reports = async (filter) => (await first.call('list_incident_reports', filter)).reports;
    expect(await reports({})).toHaveLength(2);
    expect(await reports({ plan_id: plans[0] })).toMatchObject([
      {
        task_id: 'TASK-001',
        plan_id: plans[0],
        root_cause_analysis: '"A" failed: Stale fixture',
        resolution_actions: ['Mended TASK-001'],
      },
    ]);
    expect(await reports({ task_id: 'TASK-002' })).toMatchObject([
      { plan_id: plans[1], blocked_steps: ['Step 0: B — No rates'] },
    ]);
    const { totals } = await first.call('get_stats', { worker: 'w2' });
    expect(totals).toMatchObject({ steps_completed: 2, first_tries: 0 });
  });
});

test('three refusals and a failed try are in the log and in the profile', async () => {
  const project = newProject({ settings: { checks: { test: 'test -f ok.txt' } } });
  const queue = queueOf(await project.hub());
  const plan_id = await planWith(queue, ['Round prices']);
  const { session_id } = await queue.take();
  await queue.call('log_progress', { task_id: 'TASK-001', message: 'Floats are the cause' });
  project.write({ 'cart.js': '' });
  for (let attempt = 0; attempt < 3; attempt += 1) await refusal(queue.finish('TASK-001'));
  await queue.call('end_session', {});

  const { text } = await queue.call('get_session_log', { session_id });
  expect(text).toContain(
    'Failed at TASK-001 (Round prices): 3 refusals. Checks failed: test exited with 1.',
  );
  expect(text).toContain('- Noted on TASK-001: Floats are the cause');
  expect(text).toContain('- TASK-001 is unfinished. Its work so far is saved at refs/baton/');
  expect(text).not.toMatch(/files read|FAIL/);
  expect(await queue.call('lint_logs', {})).toMatchObject({ ok: true, total: 1 });

  const { difficulty_profile } = await queue.call('memory_plan', { action: 'archive', plan_id });
  // One blocker counts 3, and the second and third completions are a retry each.
  expect(difficulty_profile).toMatchObject({
    complexity_score: 5,
    common_blockers: ['Checks failed: test exited with 1.'],
    unobserved: ['files_read', 'files_modified', 'unsolicited_context_reads'],
  });
});

test('a log fails if its agent left a task without a word, and passes with a note', async () => {
  const queue = queueOf(await newProject().hub());
  await queue.add('a');
  await queue.take();
  await queue.call('end_session', {});
  await queue.take();
  await queue.call('log_progress', { task_id: 'a', message: 'Half done' });
  await queue.call('end_session', {});
  await queue.take();
  await queue.set('a', 'blocked', { reason: 'No password' });
  const { session_id } = await queue.call('end_session', {});

  const { logs } = await queue.call('lint_logs', {});
  expect(logs.map(({ ok }) => ok)).toEqual([false, true, true]);
  expect((await queue.call('get_session_log', { session_id })).text).toContain(
    'Was blocked on a (Do a). No password',
  );
});

test("a remote agent's log passes, though Baton cannot see its branch", async () => {
  const project = newProject();
  const queue = await remoteQueue(project);
  await queue.add('a');
  const { session_id } = await queue.take();
  await queue.finish('a');
  await queue.call('end_session', {});

  const { text } = await queue.call('get_session_log', { session_id });
  expect(text).toMatch(/Branch\*\*: not visible.*brief was received\n.*Compliance: PASS/s);
  project.write({ '.agents/sessions/remote.md': text });
  expect(await (await project.hub()).call('lint_logs', {})).toMatchObject({ ok: true, total: 1 });
});

test('a file is an unsolicited read once, and not at all if the agent wrote it', async () => {
  const agent = await openAgent(await newProject().hub(), 'Executor');
  await agent.write('mine.txt');
  for (const path of ['mine.txt', 'README.md', 'README.md']) await agent.read(path);

  expect((await agent.complete()).handoff_stats).toMatchObject({
    files_read: 3,
    unsolicited_context_reads: 1,
  });
});

test('a misreport counts once however the session ends, and what was not observed never', async () => {
  const clock = manualClock();
  const project = newProject();
  const connect = () => project.hub({ remote: true, clock: clock.now });
  const [hub, agent] = [await connect(), await openAgent(await connect(), 'Executor')];
  await agent.handOff('Coordinator', { handoff_stats: { steps_completed: 3, files_read: 8 } });
  clock.advance(2 * HOUR);

  expect((await hub.call('list_sessions', {})).sessions).toMatchObject([
    { state: 'abandoned', discrepancies: 1 },
  ]);
  expect(await agent.complete()).toMatchObject({
    discrepancies: 1,
    stats_validation: { discrepancies: [{ metric: 'steps_completed', expected: 0, actual: 3 }] },
  });
});
