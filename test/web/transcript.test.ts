import { expect, test } from 'vitest';
import { recorded } from '../launches/recorded.ts';
import { barriersOn, newSite, settled } from './browser.ts';

const MARKUP = '<img src=x onerror=alert(1)> **not bold**';

test('a transcript is read as it grows, stays text and stays short, beside the changes so far', async () => {
  const { project, open } = await newSite();
  const agent = await project.hub();
  await agent.call('enqueue_task', { task_id: 'cart', description: 'Round the prices' });
  await agent.call('dequeue_task', { worker_id: 'one' });
  const page = await open('/tasks/cart?tab=transcript');
  const log = page.getByRole('log');

  await recorded(
    project,
    async ({ transcript }) => {
      transcript.add({ kind: 'prompt', text: 'Round the prices' });
      transcript.add({ kind: 'message', text: `I will look at the cart first. ${MARKUP}\n` });
      await log.getByText(MARKUP).waitFor();
      transcript.add({ kind: 'tool', title: 'Bash npm test', text: '' });
      transcript.add({ kind: 'result', text: '1 failing\n  cart > rounds', failed: true });
      transcript.add({
        kind: 'edit',
        title: 'Edit cart.js',
        text: '-return sum;\n+return round(sum);',
      });
      transcript.add({ kind: 'check', title: 'test passed in 2s', text: '12 passing' });
      project.write({ 'cart.js': 'return round(sum);\n' });
      await log.getByText('12 passing').waitFor();
      await page.getByRole('link', { name: '1 file changed so far' }).waitFor();
      await page.getByLabel('Message to the agent').fill('Round half up');
      await page.getByRole('button', { name: 'Send' }).click();
      await page.getByText('Waiting', { exact: true }).waitFor();
      await agent.call('log_progress', { task_id: 'cart', worker_id: 'one', message: 'Rounding' });
      await page.getByText('Delivered', { exact: true }).waitFor();
      await settled(page);
      expect(await barriersOn(page)).toEqual([]);

      for (let index = 0; index < 2000; index += 1) {
        transcript.add({ kind: 'tool', title: `Read file-${index}`, text: '' });
      }
      await log.getByText('Read file-1999').waitFor();
    },
    { task_id: 'cart' },
  );

  expect(await log.locator('.entry').count()).toBe(400);
  await log.getByText('prints all that is kept').waitFor();
  const viewer = await open('/tasks/cart?tab=transcript', { role: 'viewer' });
  await viewer.getByText('Read file-1999').waitFor();
  expect(await viewer.getByLabel('Message to the agent').count()).toBe(0);
});

test('a task that was launched many times says how many launches it leaves out', async () => {
  const { project, queue, open } = await newSite();
  await queue.add('cart');
  for (let index = 0; index < 11; index += 1) {
    await recorded(project, () => {}, { task_id: 'cart', worker_id: `worker-${index}` });
  }
  const page = await open('/tasks/cart?tab=transcript');

  await page.getByText('Showing 10 of 11.').getByRole('button').click();
  await page.getByText('worker-0').waitFor();
});
