import { expect, test } from 'vitest';
import { newSite, openPage, QUESTION } from './browser.ts';

async function siteWithQuestion() {
  const site = await newSite();
  await site.queue.add('store');
  await site.queue.take('ann');
  await site.queue.call('create_escalation', { task_id: 'store', worker_id: 'ann', ...QUESTION });
  return site;
}

test('a question is answered in place, and its task resumes without a reload', async () => {
  const { queue, open } = await siteWithQuestion();
  const page = await open();
  const card = page.getByRole('article', { name: QUESTION.summary });
  await card.getByText('Recommended').waitFor();
  await page.evaluate(() => Object.assign(window, { isFirstLoad: true }));

  await card.getByRole('radio', { name: /postgres/ }).check();
  await card.getByRole('textbox').fill('We have one already.');
  await card.getByRole('button', { name: 'Send answer' }).click();
  await page.getByText('No decision waits for you').waitFor();
  await page.getByRole('navigation').getByRole('link', { name: 'Board' }).click();
  const lane = (name) => page.getByRole('region', { name });
  await lane('Ready').getByText('Do store').waitFor();

  expect((await queue.take('bob')).brief).toMatch(/postgres[\s\S]*We have one already/);
  await lane('Running').getByText('bob').waitFor();
  await queue.finish('store');
  await lane('Done').getByText('Reported').waitFor();
  expect(await page.evaluate(() => window.isFirstLoad)).toBe(true);
});

test('a question can be reached and answered with the keyboard alone', async () => {
  const { queue, open } = await siteWithQuestion();
  const page = await open('/board');
  await page.getByText('Do store').waitFor();

  await page.keyboard.type('gn');
  await page.getByRole('radio').first().waitFor();
  const isOnOption = () => page.evaluate(() => document.activeElement.matches('[type=radio]'));
  for (let tabs = 0; tabs < 20 && !(await isOnOption()); tabs += 1)
    await page.keyboard.press('Tab');
  for (const key of ['Space', 'Tab', 'Enter']) await page.keyboard.press(key);

  await expect.poll(async () => (await queue.get('store')).status).toBe('queued');
});

test('a gate and a rollback are approved in place', async () => {
  const { queue, open } = await newSite({ settings: { rollback: { command: 'echo restored' } } });
  await queue.add('build', { gate_dependency: 'G1' });
  await queue.call('request_gate', { gate: 'G1' });
  await queue.call('request_rollback', { trigger: 'p0_bug', from_version: '2', to_version: '1' });
  const page = await open();

  for (const kind of ['Gate', 'Rollback']) {
    const card = page.getByRole('article').filter({ has: page.getByText(kind, { exact: true }) });
    await card
      .getByRole('radio', { name: /^approve/ })
      .first()
      .check();
    await card.getByRole('button', { name: 'Send answer' }).click();
    await card.waitFor({ state: 'detached' });
  }

  expect((await queue.get('build')).ready).toBe(true);
  await page.getByRole('link', { name: 'Rollbacks' }).click();
  await page.getByText('echo restored').click();
  await page.getByText('restored', { exact: true }).waitFor();
});

test('a viewer sees the question, and nothing to change it with', async () => {
  const { open } = await siteWithQuestion();
  const page = await open('/', { role: 'viewer' });
  await page.getByText('Answering needs an admin token.').waitFor();
  expect(await page.getByRole('button', { name: /Send answer|Add task/ }).count()).toBe(0);
});

test('the page asks for a token, keeps it out of the address, and leaves when it is revoked', async () => {
  const { server } = await newSite();
  const page = await openPage(server.url);
  await page.getByLabel('Token').fill(server.tokens.viewer);
  await page.keyboard.press('Enter');
  await page.getByRole('heading', { name: 'Needs you' }).waitFor();

  await page.goto(`/#token=${server.tokens.admin}`);
  await page.getByRole('button', { name: 'Add task' }).waitFor();
  expect(page.url()).toBe(`${server.url}/`);

  await server.hub.call('revoke_token', { token: server.tokens.admin });
  await page
    .getByRole('alert')
    .getByText(/revoked/)
    .waitFor();
});
