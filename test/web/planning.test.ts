import { expect, test } from 'vitest';
import { adding, plannedRun, writes } from '../goals/planned-run.ts';
import { finishes } from '../runner/scripted-run.ts';
import { serve } from '../support/server.ts';
import { barriersOn, openPage, PHONE, settled } from './browser.ts';

const FIRST = { title: 'Letters', tasks: [adding('a'), adding('b', { after: ['a'] })] };
const SECOND = { title: 'Letters', tasks: [adding('a'), adding('c', { after: ['a'] })] };
const GOAL = ['--goal', 'Add the letters'];

test('a draft is sent back, edited and approved, and its work is summed up afterwards', async () => {
  const project = await plannedRun({ plans: [writes(FIRST), writes(SECOND)] });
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
  await press('Approve the plan');
  await page.getByText('Approved the plan.').waitFor();
  await finishes(project.run());

  await page.getByText('2 landed, 0 flagged').waitFor();
  await settled(page);
  expect.soft(await barriersOn(page)).toEqual([]);
  await page.locator('details').getByRole('link', { name: 'Add the third letter' }).click();
  await page.locator('.file').getByText('c.txt').waitFor();
});
