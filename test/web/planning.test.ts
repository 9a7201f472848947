import { expect, test } from 'vitest';
import { adding, plannedRun, writes } from '../goals/planned-run.ts';
import { finishes } from '../runner/scripted-run.ts';
import { serve } from '../support/server.ts';
import { barriersOn, button, DATABASE, openPage, PHONE, settled } from './browser.ts';

const FIRST = { title: 'Letters', tasks: [adding('a'), adding('b', { after: ['a'] })] };
const SECOND = { title: 'Letters', tasks: [adding('a'), adding('c', { after: ['a'] })] };
const GOAL = ['--goal', 'Add the letters'];

test('a draft is sent back, edited and approved, and its work is summed up afterwards', async () => {
  const project = await plannedRun({ database: DATABASE, plans: [writes(FIRST), writes(SECOND)] });
  await project.run(...GOAL);
  const server = await serve(project);
  const page = await openPage(`${server.url}/#token=${server.tokens.admin}`, PHONE);
  const press = (name) => page.getByRole('button', { name, exact: true }).click();

  await page.locator('.canvas').getByText('Add b').waitFor();
  await page.getByText('Projected cost').waitFor();
  expect.soft(await barriersOn(page)).toEqual([]);
  await page.getByLabel('A comment for the planner').fill('Swap b for c.');
  await press('Send back');
  await page.getByText('Sent the plan back.').waitFor();
  await project.run(...GOAL);
  expect(project.note('planner.2.md')).toContain('Swap b for c.');

  await page.locator('summary').getByText('Add c').click();
  await press('Edit');
  await page.getByLabel('Title', { exact: true }).fill('Add the third letter');
  await press('Save');
  await page.locator('summary').getByText('Add the third letter').waitFor();
  await press('Approve the plan');
  await page.getByText('Approved the plan.').waitFor();
  await finishes(project.run());

  await page.getByText('2 landed, 0 flagged').waitFor();
  await settled(page);
  expect.soft(await barriersOn(page)).toEqual([]);
  await page.locator('details').getByRole('link', { name: 'Add the third letter' }).click();
  await page.locator('.file').getByText('c.txt').waitFor();
});

test('a draft is not approved while a task can never start, or once it has changed', async () => {
  const project = await plannedRun({ database: DATABASE, plans: [writes(FIRST)] });
  await project.run(...GOAL);
  const { tasks, plan_id } = await project.call('get_draft', { plan_id: 'Letters' });
  const [a, b] = tasks.map(({ task_id }) => task_id);
  const server = await serve(project);
  const page = await openPage(`${server.url}/#token=${server.tokens.admin}`);
  const alert = page.getByRole('alert');

  await page.locator('summary').getByText('Add a').click();
  await button(page, 'Leave out').click();
  await button(page, 'Cancel the task').click();
  await page.getByText('Can never start').waitFor();
  await button(page, 'Approve the plan').click();
  await alert.getByText(`${b} waits for ${a}, which is cancelled.`).waitFor();

  await project.call('edit_task', { task_id: b, clear: ['dependencies'] });
  await page.getByText('Can never start').waitFor({ state: 'detached' });
  const overtake = async (route) => {
    await project.call('enqueue_task', { plan_id, description: 'Slipped in' });
    await route.continue();
  };
  await page.route('**/answer_decision', overtake, { times: 1 });
  await button(page, 'Approve the plan').click();
  await alert.getByText('has changed since you read it').waitFor();
  expect((await project.call('get_draft', { plan_id })).state).toBe('waiting');

  await page.locator('summary', { hasText: 'Slipped in' }).getByText('Changed').waitFor();
  await button(page, 'Approve the plan').click();
  await page.getByText('Approved the plan.').waitFor();
});
