import { expect, test } from 'vitest';
import { MINUTE } from '../../src/kernel/clock.ts';
import { manualClock, refusal } from '../support/project.ts';
import { queueOf, remoteQueue } from '../support/queue.ts';
import { serve } from '../support/server.ts';
import { barriersOn, newSite, QUESTION, settled } from './browser.ts';

test('a task is added, edited, cancelled and retried', async () => {
  const { queue, open } = await newSite();
  const page = await open('/board');
  const press = (name) => page.getByRole('button', { name, exact: true }).click();

  await press('Add task');
  await page.getByLabel('Title', { exact: true }).fill('Write the parser');
  await page.getByRole('textbox', { name: /^After/ }).fill('nothing');
  await press('Add');
  await page
    .getByRole('alert')
    .getByText(/^After: .*nothing/)
    .waitFor();
  expect(await barriersOn(page)).toEqual([]);
  await page.getByRole('textbox', { name: /^After/ }).clear();
  await press('Add');

  await page.getByRole('link', { name: /Write the parser/ }).click();
  await press('Edit');
  await page.getByLabel('Priority').selectOption('high');
  await press('Save');
  await press('Cancel task');
  await press('Cancel the task');
  await press('Retry');
  await page.getByLabel('Advice').fill('Start with the lexer.');
  await press('Queue it again');
  await page.getByRole('link', { name: 'Brief' }).click();

  await page.getByText('Start with the lexer.').first().waitFor();
  expect(await queue.get('TASK-001')).toMatchObject({ status: 'queued', priority: 'high' });
});

test("a task's page has each attempt's check output, and the diff", async () => {
  const checks = { test: 'grep right answer.txt || (echo no right answer; false)' };
  const { project, open } = await newSite({ settings: { checks } });
  const worker = queueOf(await project.hub());
  await worker.add('answer');
  await worker.take();
  project.write({ 'answer.txt': 'wrong\n' });
  await refusal(worker.finish('answer'));

  const page = await open('/tasks/answer?tab=attempts');
  await page.getByText('no right answer', { exact: true }).waitFor();
  project.write({ 'answer.txt': 'right\n' });
  await worker.finish('answer');
  await page.getByText('Verified').waitFor();
  await page.getByRole('link', { name: 'Diff' }).click();
  await page.locator('.diff-code-insert').getByText('right', { exact: true }).waitFor();
});

test('an edit that meets another shows both texts, and then replaces only what was touched', async () => {
  const { queue, open } = await newSite();
  await queue.add('a');
  const page = await open('/tasks/a');
  await page.getByRole('button', { name: 'Edit' }).click();
  await page.getByLabel('Description').fill('My words');
  await queue.call('edit_task', { task_id: 'a', description: 'Their words', priority: 'high' });
  await page.getByRole('button', { name: 'Save' }).click();

  const conflict = page.getByRole('alert');
  await conflict.getByText('Their words').waitFor();
  await conflict.getByText('My words').waitFor();
  expect((await queue.get('a')).description).toBe('Their words');
  expect(await barriersOn(page)).toEqual([]);
  await page.getByRole('button', { name: 'Save my changes' }).click();
  await page.getByText('Saved a.').waitFor();
  expect(await queue.get('a')).toMatchObject({ description: 'My words', priority: 'high' });
});

test('the board tells each standing from the others, and says what a task waits for', async () => {
  const clock = manualClock();
  const { project, queue, open } = await newSite({}, { clock: clock.now });
  for (const id of ['stalled', 'running', 'blocked', 'reported', 'ready']) await queue.add(id);
  await queue.add('waiting', { dependencies: ['ready'] });
  await (await remoteQueue(project, { clock: clock.now })).take('ann');
  clock.advance(20 * MINUTE);
  for (const worker of ['bob', 'cat', 'dan']) await queue.take(worker);
  await queue.set('blocked', 'blocked', { worker_id: 'cat', reason: 'No key' });
  await queue.finish('reported', { worker_id: 'dan' });

  const page = await open('/board');
  const card = (id) => page.locator(`a[href="/tasks/${id}"]`);
  for (const label of ['Stalled', 'Running', 'Blocked', 'Reported', 'Ready', 'Waiting']) {
    await card(label.toLowerCase()).getByText(label, { exact: true }).waitFor();
  }
  expect(await card('waiting').textContent()).toContain('ready');
});

test("an agent's markup is shown as text wherever it appears", async () => {
  const markup = '<b id="made">bold</b>';
  const { queue, open } = await newSite();
  const description = `${markup}\n\n![picture](/picture.png) [link](javascript:void(0))`;
  await queue.add('a', { title: markup, description });
  const { session_id } = await queue.take(markup);
  await queue.call('create_escalation', {
    task_id: 'a',
    ...QUESTION,
    summary: markup,
    details: description,
  });
  const page = await open();

  for (const path of [
    '/',
    '/board',
    '/graph',
    '/timeline',
    '/tasks/a',
    `/sessions/${session_id}`,
    '/search?q=bold',
  ]) {
    await page.goto(path);
    await page.getByText(markup).first().waitFor();
    await settled(page);
    expect(await page.locator('#made, main img, a[href^="javascript"]').count(), path).toBe(0);
  }
});

test('the page says when its server is gone, and catches up when it is back', async () => {
  const { project, server, queue, open } = await newSite();
  const page = await open('/board');
  await page.getByText('No tasks yet').waitFor();

  await server.close();
  await page.getByText('The server cannot be reached').waitFor();
  await queue.add('meanwhile');
  await serve(project, { port: Number(new URL(server.url).port) });

  await page.getByText('Do meanwhile').waitFor();
  await page.getByText('The server cannot be reached').waitFor({ state: 'detached' });
});

test('with 10,000 tasks only those in view are drawn, and any can be found', async () => {
  const { queue, open } = await newSite();
  const tasks = Array.from({ length: 10_000 }, (_, index) => ({
    id: `t${index}`,
    title: `Step number ${index}`,
    after: index % 10 === 0 ? [] : [`t${index - 1}`],
  }));
  await queue.call('import_plan', { content: JSON.stringify({ title: 'Large', tasks }) });
  const page = await open('/board');
  const waiting = page.getByRole('region', { name: 'Waiting' });
  await waiting.getByText('9,000').waitFor();

  await waiting.locator('.lane-cards').evaluate((lane) => lane.scrollTo(0, lane.scrollHeight));
  await waiting.getByText('Step number 9999').waitFor();
  expect(await page.locator('.card').count()).toBeLessThan(100);
  await page.getByRole('searchbox').fill('number 5678');
  await waiting.getByText('Step number 5678').waitFor();

  await page.getByRole('link', { name: 'Graph' }).click();
  await page.locator('.canvas .card').first().waitFor();
  expect(await page.locator('.card').count()).toBeLessThan(500);
});
