import { expect, test } from 'vitest';
import { onEachDatabase, refusal } from '../support/project.ts';
import { assessing } from './assessing.ts';

const FINDINGS = {
  findings: { weaknesses: ['No load tests'], recommendations: ['Add load tests'] },
  details: { critical_issues: [{ description: 'Passwords are logged', location: 'log.js:3' }] },
};

async function awaitingApproval(score: number, options = {}, fields = {}) {
  const assessment = await assessing(['QA'], options);
  const receipt = await assessment.submit('QA', score, { ...FINDINGS, ...fields });
  const { decision_id } = receipt.assessment;
  const tasks = async (filter = {}) => (await assessment.call('list_tasks', filter)).tasks;
  const plan = async () =>
    assessment.call('get_plan', { plan_id: (await assessment.status()).plan_id });
  return { ...assessment, decision_id, tasks, plan };
}

onEachDatabase('a recommendation', (database) => {
  test('once approved moves the phase, becomes tasks and passes the quality gate', async () => {
    const { project, call, decision_id, status, submit, tasks, plan } = await awaitingApproval(
      7,
      { database },
      { effort: '2 days', risks: ['Load tests need a second server'] },
    );
    const { items } = (await status()).quality_gate;
    expect(items.map(({ done }) => done)).toEqual([...Array(6).fill(true), false, true, true]);

    await call('approve_decision', { decision_id });

    expect(await tasks()).toMatchObject([
      { title: 'Fix: Passwords are logged', priority: 'critical' },
      { title: 'Add load tests', priority: 'medium' },
    ]);
    expect((await plan()).phase).toBe('planning');
    expect((await status()).quality_gate.passed).toBe(true);
    expect(project.read('docs/ASSESSMENT.md')).toMatch(/Approved by .* on 2030-01-01/);
    expect((await refusal(submit('QA', 2))).code).toBe('ASSESSMENT_CLOSED');
  });

  test('can be overruled; a rewrite holds all but critical fixes for the design', async () => {
    const { call, decision_id, status, tasks, plan } = await awaitingApproval(7, { database });

    await call('answer_decision', { decision_id, option: 'rewrite' });

    expect(await status()).toMatchObject({ recommendation: 'ENHANCE', chosen: 'REWRITE' });
    expect((await plan()).phase).toBe('architecture');
    expect(await tasks({ ready: true })).toHaveLength(1);
    await call('approve_decision', { decision_id: 'G3' });
    expect(await tasks({ ready: true })).toHaveLength(2);
  });
});

test('only a person decides, is told what is lacking, and by rejecting queues nothing', async () => {
  const { project, clock, call, decision_id, status, tasks } = await awaitingApproval(9);
  const agent = await project.hub({ role: 'agent', clock: clock.now });
  expect((await refusal(agent.call('approve_decision', { decision_id }))).code).toBe('FORBIDDEN');
  await refusal(
    agent.call('resolve_escalation', { escalation_id: decision_id, option: 'approve' }),
  );
  const { details } = await call('get_decision', { decision_id });
  expect(details).toContain('No estimate of effort from QA.\nNo assessor named a risk.');

  await call('reject_decision', { decision_id });

  expect(await status()).toMatchObject({ status: 'rejected', quality_gate: { passed: false } });
  expect(await tasks()).toEqual([]);
});
