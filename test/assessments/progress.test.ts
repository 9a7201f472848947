import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../src/kernel/clock.ts';
import { newProject, onEachDatabase, PASSED, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';
import { assessing } from './assessing.ts';

const WITH_TASKS = { queue_tasks: true };

onEachDatabase('assessors', (database) => {
  test('time out, and the partial result says who is missing and why', async () => {
    const agents = ['Architect', 'Security', 'QA', 'DevOps'];
    const { project, call, clock, submit, aggregate, inbox } = await assessing(agents, {
      database,
    });
    await submit('Architect', 8);
    await call('mark_assessment_failed', { agent: 'DevOps', reason: 'No access' });
    clock.advance(10 * MINUTE);
    await call('mark_assessment_started', { agent: 'Security' });
    clock.advance(50 * MINUTE);
    expect((await call('get_pending_assessments', {})).pending).toMatchObject([
      { agent: 'Security', status: 'in_progress' },
    ]);

    clock.advance(10 * MINUTE);

    expect(await aggregate()).toMatchObject({
      is_complete: true,
      is_partial: true,
      aggregated_score: 8,
      missing: [
        {
          agent: 'Security',
          status: 'timed_out',
          reason: 'No result came within 1h of its start.',
        },
        { agent: 'QA', status: 'timed_out', reason: 'Nobody began it within 1h.' },
        { agent: 'DevOps', status: 'failed', reason: 'No access' },
      ],
    });
    expect(await inbox()).toMatchObject([{ summary: expect.stringContaining('1 of 4') }]);
    expect(project.git('status', '--porcelain', '-uall')).toBe('?? docs/ASSESSMENT.md');
    expect(project.read('docs/ASSESSMENT.md'), 'reading wrote no file').toContain(
      'from the start of',
    );
    await call('write_assessment_documents', {});
    expect(project.read('docs/TECH_DEBT.md')).toContain('no result from Security (timed out)');
  });

  test('give no recommendation without a result, and a late one still counts', async () => {
    const { call, clock, submit, aggregate, inbox } = await assessing(['QA'], { database });
    clock.advance(HOUR);
    expect(await aggregate()).toMatchObject({ status: 'inconclusive', recommendation: null });
    expect(await inbox()).toEqual([]);
    expect((await refusal(call('write_assessment_documents', {}))).code).toBe('NO_RESULTS');

    const first = await submit('QA', 9);
    expect(await submit('QA', 9), 'a repeat is harmless').toEqual(first);
    const second = await submit('QA', 3);

    const stale = { decision_id: first.assessment.decision_id };
    await refusal(call('approve_decision', stale));
    expect(await inbox()).toMatchObject([{ decision_id: second.assessment.decision_id }]);
  });

  test('who report at the same moment conclude the assessment once', async () => {
    const agents = ['Architect', 'Security', 'QA', 'DevOps'];
    const { project, clock, call } = await assessing(agents, { database, start: WITH_TASKS });
    const hubs = await Promise.all(agents.map(() => project.hub({ clock: clock.now })));

    await Promise.all(
      hubs.map(queueOf).map(async (queue, index) => {
        const { task_id } = await queue.take(`worker-${index}`);
        await queue.finish(task_id, { output: { assessment: { score: 6 } } });
      }),
    );

    expect((await call('list_decisions', { status: 'all' })).total).toBe(1);
    expect(project.read('docs/ASSESSMENT.md')).toContain('**Enhance**, with a score of 6');
  });

  test('follow their tasks through the queue', async () => {
    const { call, clock, status } = await assessing(['QA', 'DevOps'], {
      database,
      start: WITH_TASKS,
    });
    const queue = queueOf({ call });
    const states = async () => (await status()).assessors.map((assessor) => assessor.status);
    clock.advance(DAY);

    const { task_id, brief } = await queue.take();
    expect(brief).toMatch(/test coverage[\s\S]*Size: small/);
    expect(await states()).toEqual(['in_progress', 'pending']);
    expect((await refusal(queue.finish(task_id))).code).toBe('ASSESSMENT_REQUIRED');
    const misshapen = queue.finish(task_id, { output: { assessment: { findings: 'Fine' } } });
    expect((await refusal(misshapen)).message).toContain('output.assessment');
    await queue.set(task_id, 'queued');
    await queue.set('TASK-002', 'cancelled');
    expect(await states()).toEqual(['pending', 'failed']);

    await call('retry_task', { task_id: 'TASK-002' });
    expect(await states()).toEqual(['pending', 'pending']);
  });
});

test("an assessor's task completes although the project's checks fail", async () => {
  const settings = { checks: { test: 'false' } };
  const { call, status } = await assessing(['QA'], { settings, start: WITH_TASKS });
  const { task_id } = await call('dequeue_task', { worker_id: 'worker' });

  const output = { assessment: { score: 2 } };
  await call('complete_task', { task_id, output, verification: PASSED });

  expect((await status()).recommendation).toBe('REWRITE');
});

test('starting again is harmless, and other assessors need a restart', async () => {
  const { call } = await assessing(['QA'], { start: WITH_TASKS });
  const start = (fields) => call('start_parallel_assessment', fields);

  expect(await start({ agents: ['QA Engineer'] })).toMatchObject({ is_new: false });
  expect((await refusal(start({ agents: ['DevOps'] }))).code).toBe('ASSESSMENT_RUNNING');
  await start({ agents: ['DevOps'], restart: true });

  const { assessments } = await call('list_assessments', {});
  expect(assessments.map(({ status }) => status)).toEqual(['in_progress', 'superseded']);
  expect((await call('get_task', { task_id: 'TASK-001' })).status).toBe('cancelled');
});

test('sequential handoffs open an assessment, and each names the next assessor', async () => {
  const { call } = await newProject().hub({ role: 'agent' });
  const handoff = (agent, category, score, next_agent) => ({
    handoff: {
      agent,
      timestamp: '2030-01-01T10:00:00Z',
      status: 'complete',
      phase: 'assessment',
      project: 'shop',
    },
    assessment: { category, score, max_score: 10, findings: { weaknesses: [`Poor ${category}`] } },
    next_agent,
    next_action: 'Continue assessment',
  });
  expect((await refusal(call('get_assessment_status', {}))).code).toBe('ASSESSMENT_NOT_FOUND');

  await call('submit_assessment_result', handoff('Architect', 'architecture', 7, 'QA Engineer'));
  expect((await call('get_pending_assessments', {})).pending).toMatchObject([
    { agent: 'QA Engineer' },
  ]);
  await call('submit_handoff', handoff('QA Engineer', 'quality', 5, 'Orchestrator'));

  // (7×1.2 + 5×1) ÷ 2.2
  expect(await call('get_aggregated_assessment', {})).toMatchObject({
    is_complete: true,
    aggregated_score: 6.09,
    combined_findings: { weaknesses: ['Poor architecture', 'Poor quality'] },
  });
});
