import { expect, test } from 'vitest';
import { EXAMPLE_HANDOFF } from '../../src/agents/handoffs/document.ts';
import { openAgent } from '../support/agents.ts';
import { refusal } from '../support/project.ts';
import { barriersOn, button, newSite, PHONE, settled, times } from './browser.ts';

const TABLE = '| Module | Covered |\n|---|---|\n| parser | 98% |\n';

const FILES = {
  '.agents/sessions/2030-01-01-session-01.md': '# A log\n\nThe walrus is in the log.\n',
  '.agents/handoffs/feature/one.md': '# A branch\n\nThe walrus is on a branch.\n',
  '.agents/archive/100% old.md': '# An archive\n\nThe walrus is archived.\n',
  '.agents/memories/100% coverage.md': `# A memory\n\nThe walrus is remembered.\n\n${TABLE}`,
};

test('whatever search finds can be opened and read, and an id comes first', async () => {
  const { queue, open } = await newSite({ files: FILES });
  await queue.call('enqueue_task', { description: 'Prepare task 002, as TASK-002 needs it' });
  await queue.call('enqueue_task', { description: 'The one that is meant' });
  await queue.call('enqueue_task', { description: 'After TASK-002, test task 002' });
  await queue.call('submit_handoff', { handoff: EXAMPLE_HANDOFF });
  const page = await open('/search?q=walrus');

  for (const content of Object.values(FILES)) {
    const [title, , sentence] = content.replace('# ', '').split('\n');
    await page.getByRole('link', { name: title }).click();
    await page.getByRole('heading', { level: 1, name: title }).waitFor();
    await page.reload();
    await page.getByText(sentence).waitFor();
    if (content.includes(TABLE)) await page.getByRole('cell', { name: '98%' }).waitFor();
    await page.goBack();
  }
  const outside = await refusal(queue.call('get_document', { id: 'README.md' }));
  expect(outside.code).toBe('DOCUMENT_NOT_FOUND');

  await page.getByRole('searchbox').fill('TASK-002');
  await page.getByText('3 results').waitFor();
  expect(await page.locator('.rows h3').first().textContent()).toBe('The one that is meant');

  await page.getByRole('searchbox').fill(times(25, (n) => `w${n}`).join(' '));
  await page.getByText('Only the first 24 words were looked for.').waitFor();

  await page.getByRole('searchbox').fill('refunded');
  await page.getByRole('link', { name: /Backend Developer to QA/ }).click();
  await page.getByText('Issues and records refunds', { exact: true }).waitFor();
  await page.getByText('Files created', { exact: true }).waitFor();
  expect(await page.getByRole('main').textContent()).not.toMatch(/[{}"]/);
  expect(await barriersOn(page)).toEqual([]);
});

test('a session shows what was observed at its claim, and in all', async () => {
  const { project, open } = await newSite();
  const agent = await openAgent(await project.hub(), 'Executor');
  await agent.write('a.txt');
  await agent.handOff('Reviewer', { handoff_stats: { files_modified: 5 } });
  await agent.write('b.txt');
  await agent.complete();
  const page = await open(`/sessions/${agent.session_id}`);

  const row = page.getByRole('row', { name: /Files modified/ });
  await row.waitFor();
  const headings = await page.getByRole('columnheader').allTextContents();
  expect(headings).toEqual(['Counter', 'Claimed', 'Observed then', 'Observed in all']);
  expect(await row.getByRole('cell').allTextContents()).toEqual(['5Differs', '1', '2']);
});

test("a task's long text and history are whole, a small cost is not zero, and long names fit", async () => {
  const { queue, open } = await newSite();
  const name = 'x'.repeat(100);
  const { plan_id } = await queue.call('create_plan', { title: name });
  const description = `${'Filler. '.repeat(3000)}The last sentence.`;
  await queue.add(name, { title: name, description, plan_id });
  const { session_id } = await queue.take(name);
  for (let step = 0; step < 100; step += 1) {
    await queue.call('log_progress', { task_id: name, message: `Step ${step}` });
  }
  await queue.call('report_usage', { task_id: name, cost_usd: 0.004 });
  const page = await open(`/tasks/${name}`, PHONE);

  await page.getByText('The last sentence.').waitFor();
  await page.getByText('$0.004').waitFor();
  await page.getByRole('link', { name: 'History' }).click();
  await page.getByText(/Showing 100 of 10\d\./).waitFor();
  await button(page, 'Show more').click();
  await page.locator('.events').getByText('Added').waitFor();

  const paths = [
    '/',
    '/board',
    '/timeline',
    '/charts',
    `/sessions/${session_id}`,
    `/tasks/${name}?tab=attempts`,
    '/search?q=filler',
  ];
  for (const path of paths) {
    await page.goto(path);
    await page.getByRole('main').getByText(name).last().waitFor();
    await settled(page);
    const spill = await page
      .locator('main')
      .evaluate((main) => main.scrollWidth - main.clientWidth);
    expect.soft(spill, path).toBe(0);
  }
});
