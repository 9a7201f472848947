import { expect, test } from 'vitest';
import { newProject } from '../support/project.ts';
import { refusalsIn } from '../support/refusals.ts';
import { adding, plannedRun, writes } from './planned-run.ts';

test('a plan that no planner drafted has no draft, and nothing to approve', async () => {
  const project = newProject();
  const { call } = await project.hub();
  const refuses = await refusalsIn(project);
  await call('create_plan', { title: 'Coupons' });

  await refuses(
    () => call('get_draft', { plan_id: 'Coupons' }),
    'GOAL_NOT_FOUND',
    '"Coupons" was not planned from a goal',
  );
  await refuses(
    () => call('approve_decision', { decision_id: 'Coupons' }),
    'NOTHING_TO_DECIDE',
    /"Coupons".*not a draft/,
  );
});

test('a draft is not approved if it changed after it was read, or could never be finished', async () => {
  const tasks = [adding('rate'), adding('banner', { after: ['rate'] })];
  const project = await plannedRun({ plans: [writes({ title: 'Coupons', tasks })] });
  const refuses = await refusalsIn(project);
  await project.run('--goal', 'Add coupons');
  const { decision_id, version } = await project.call('get_draft', { plan_id: 'Coupons' });
  const approve = (fields) => () =>
    project.call('answer_decision', { decision_id, option: 'approve', ...fields });

  await project.call('edit_task', { task_id: 'TASK-001', title: 'Add a better rate' });
  await refuses(approve({ draft_version: version }), 'DRAFT_CHANGED', 'changed since you read it');
  await project.call('update_task_status', { task_id: 'TASK-001', status: 'cancelled' });
  await refuses(approve({}), 'DRAFT_UNWORKABLE', 'TASK-002 waits for TASK-001, which is cancelled');
  expect((await project.question()).decision_id).toBe(decision_id);
});
