import { expect, test } from 'vitest';
import { button, newSite } from './browser.ts';

test('a new task outlasts Escape and a reload, is added once, and its title is never cut', async () => {
  const { queue, open } = await newSite();
  const page = await open('/board');
  const title = page.getByLabel('Title', { exact: true });
  const long = 'word '.repeat(50).trim();
  await button(page, 'Add task').click();
  await title.fill(long);
  await page.getByLabel('Description').fill('Several paragraphs.');
  await page.keyboard.press('Escape');
  await page.reload();

  await button(page, 'Add task').click();
  await button(page, 'Add').click();
  expect(await title.inputValue()).toBe(long);
  expect(await title.evaluate((input) => input.validity.patternMismatch)).toBe(true);
  await title.fill('Short');
  await button(page, 'Add').dblclick();
  await page.locator('a.card').waitFor();
  expect((await queue.call('list_tasks', {})).tasks).toMatchObject([
    { title: 'Short', description: 'Several paragraphs.' },
  ]);
  await button(page, 'Add task').click();
  expect(await title.inputValue()).toBe('');

  const { warnings } = await queue.add('long', { title: long });
  expect(warnings).toEqual([expect.stringContaining('The title was cut')]);
});

test('a form that was left open acts on nothing that has changed since', async () => {
  const { queue, open } = await newSite();
  await queue.add('a');
  await queue.take('ann');
  const page = await open('/tasks/a');
  await button(page, 'Retry').click();
  await page.getByLabel('Advice').fill('Start again.');
  await queue.finish('a');
  await button(page, 'Queue it again').click();
  await page.getByRole('alert').getByText('It has moved on').waitFor();
  expect((await queue.get('a')).status).toBe('complete');
  await button(page, 'Discard').click();

  await button(page, 'Edit').click();
  await page.getByLabel('Description').fill('My words');
  await page.reload();
  await queue.call('edit_task', { task_id: 'a', description: 'Their words' });
  await button(page, 'Edit').click();
  await button(page, 'Save').click();
  await page.getByRole('alert').getByText('Their words').waitFor();
  await page.getByRole('alert').getByText('My words').waitFor();
});
