import { expect, test } from 'vitest';
import { button, newSite, QUESTION, times } from './browser.ts';

const panel = (page, name: string) =>
  page.locator('.panel').filter({ has: page.getByRole('heading', { name, exact: true }) });

function setHidden(page, value: boolean) {
  return page.evaluate((value) => {
    Object.defineProperty(document, 'hidden', { value, configurable: true });
    document.dispatchEvent(new Event('visibilitychange'));
  }, value);
}

test('the blocked tasks are those that no question is about, at any number', async () => {
  const { queue, open } = await newSite();
  const [asking, silent] = [times(22, (n) => `asking-${n}`), times(23, (n) => `silent-${n}`)];
  for (const id of [...asking, ...silent]) await queue.add(id);
  for (const task_id of asking) await queue.call('create_escalation', { ...QUESTION, task_id });
  for (const id of silent) await queue.set(id, 'blocked', { reason: 'No key' });
  const page = await open();

  await page.getByText('22 decisions to make · 45 tasks blocked').waitFor();
  await page.getByText('Showing 20 of 22.').waitFor();
  const blocked = panel(page, 'Blocked');
  await blocked.getByText('Showing 20 of 23.').getByRole('button').click();
  const listed = async () => (await blocked.locator('.id').allTextContents()).sort();
  await expect.poll(listed).toEqual(silent.toSorted());
});

test('a tab that stays open counts afresh, and tells of an automatic rollback', async () => {
  const { queue, open } = await newSite({ settings: { rollback: { command: 'true' } } });
  const complete = async (id: string) => {
    await queue.add(id);
    await queue.take('ann', { task_id: id });
    await queue.finish(id);
  };
  await complete('a');
  await complete('b');
  const page = await open();
  await button(page, '2 completed').waitFor();

  await page.clock.install();
  await setHidden(page, true);
  await complete('c');
  await queue.call('create_escalation', QUESTION);
  const titleLater = async () => {
    await page.clock.fastForward(30_000);
    return page.title();
  };
  await expect.poll(titleLater).toMatch(/^\(1\) Needs you/);
  await setHidden(page, false);
  await button(page, '1 completed').waitFor();
  await button(page, 'Mark as seen').click();
  await page.getByText('Nothing new').waitFor();

  await queue.call('report_health', { version: 'v1' });
  await queue.call('report_health', { version: 'v2', data_corruption: true });
  await button(page, '1 rollback').waitFor();
  await panel(page, 'Automatic rollbacks').getByRole('link', { name: 'v2 → v1' }).click();
  const stage = page.locator('.stages').getByText('Communicate');
  const linesOf = (label) => label.getClientRects().length;
  expect(await stage.evaluate(linesOf)).toBe(1);
});
