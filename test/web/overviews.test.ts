import { expect, test } from 'vitest';
import { HOUR, SECOND } from '../../src/kernel/clock.ts';
import { manualClock } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';
import { barriersOn, button, importTasks, newSite, PHONE, times } from './browser.ts';

/** Where each element lies, and whether all of it is inside the window. */
function boxesOf(locator) {
  return locator.evaluateAll((elements) =>
    elements.map((element) => {
      const { left, right, top, bottom } = element.getBoundingClientRect();
      const isInView = left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
      return { left, right, top, bottom, isInView };
    }),
  );
}

const countInView = async (locator) =>
  (await boxesOf(locator)).filter((box) => box.isInView).length;

test('a large graph opens on the critical path of all its tasks, and can be fitted', async () => {
  const { queue, open } = await newSite();
  const pairs = times(640, (n) => ({
    id: `p${n}`,
    title: 'Pair',
    after: n % 2 ? [`p${n - 1}`] : [],
  }));
  const chain = times(42, (n) => ({
    id: `c${n}`,
    title: `Link ${n}`,
    after: n ? [`c${n - 1}`] : [],
  }));
  await importTasks(queue, [...pairs, ...chain]);
  const page = await open('/graph');

  await page.getByText('Critical path, 42 tasks').waitFor();
  await page.getByText('Showing 600 of 682').waitFor();
  await expect.poll(() => countInView(page.locator('.card').getByText('Link 0'))).toBe(1);
  expect(await countInView(page.locator('[data-critical=true]'))).toBeGreaterThan(3);

  await button(page, /fit view/i).click();
  await expect.poll(() => countInView(page.locator('.canvas .card'))).toBe(600);
});

test('the timeline says what it leaves out, and no bar hides another, on a phone too', async () => {
  const clock = manualClock();
  const { queue, open } = await newSite({}, { clock: clock.now });
  await importTasks(
    queue,
    times(66, (n) => ({ id: `t${n}`, title: `Step ${n}` })),
  );
  for (let step = 0; step < 66; step += 1) {
    const { task_id } = await queue.take(step % 2 ? 'ann' : 'bob');
    clock.advance(SECOND);
    await queue.finish(task_id);
    if (step === 1) clock.advance(5 * HOUR);
  }
  const hiding = (boxes) =>
    boxes.filter((one) =>
      boxes.some(
        (other) =>
          other !== one &&
          other.top === one.top &&
          one.left <= other.left &&
          other.left < one.right - 1,
      ),
    );

  for (const options of [{}, PHONE]) {
    const page = await open('/timeline', options);
    const bars = page.locator('.bar');
    await page.getByText('Showing 64 of 66.').waitFor();
    expect(hiding(await boxesOf(bars))).toEqual([]);
    expect(await countInView(bars)).toBe(await bars.count());
    expect(await countInView(page.locator('.worker h2'))).toBe(2);

    await button(page, 'Show more').click();
    const crowd = page
      .getByRole('region', { name: 'ann' })
      .getByRole('link', { name: '32 short attempts' });
    await crowd.waitFor();
    expect(hiding(await boxesOf(bars))).toEqual([]);
    expect(await barriersOn(page)).toEqual([]);
    await crowd.click();
    await page.getByRole('link', { name: /Step 65: Completed/ }).waitFor();
  }
});

test('the board is walked by keys, and keeps the focus and the place', async () => {
  const { queue, open } = await newSite();
  await importTasks(
    queue,
    times(60, (n) => ({ id: `t${n}`, title: `Step ${n}` })),
  );
  await queue.add('later', { title: 'Über 50% [sic]', dependencies: ['t0'] });
  const issue = { id: 'bd-x7k', title: 'From a tracker', status: 'closed', issue_type: 'task' };
  await queue.call('import_plan', { content: `${JSON.stringify(issue)}\n`, format: 'beads' });
  const page = await open('/board', { viewport: { width: 1280, height: 720 } });
  const card = (title: string) =>
    page.locator('a.card').filter({ has: page.getByText(title, { exact: true }) });
  const focused = () =>
    page.evaluate(() => document.activeElement.querySelector('strong').textContent);
  const lane = (name: string) => page.getByRole('region', { name });

  await card('Step 0').waitFor();
  await card('From a tracker').waitFor();
  await card('Über 50% [sic]').focus();
  const walk = [];
  for (const key of ['Right', 'Right', 'Left', 'Down', 'Down', 'Up']) {
    await page.keyboard.press(`Arrow${key}`);
    walk.push(await focused());
  }
  expect(walk).toEqual(['Step 0', 'From a tracker', 'Step 0', 'Step 1', 'Step 2', 'Step 1']);
  for (const worker of ['ann', 'bob']) {
    await queue.take(worker);
    await lane('Running').getByText(worker).waitFor();
    await expect.poll(focused).toBe('Step 1');
  }

  await lane('Ready')
    .locator('.lane-cards')
    .evaluate((cards) => cards.scrollTo(0, 1e6));
  await card('Step 56').click();
  await page.getByRole('heading', { name: 'Step 56' }).waitFor();
  await page.goBack();
  await expect.poll(() => countInView(card('Step 56'))).toBe(1);
  expect(await focused()).toBe('Step 56');

  for (const width of [1280, 1024]) {
    await page.setViewportSize({ width, height: 720 });
    await expect.poll(() => countInView(lane('Done'))).toBe(1);
  }
  const filters = { 'üBER 50% [': 'Über 50% [sic]', 'BD-x7k': 'From a tracker' };
  for (const [text, title] of Object.entries(filters)) {
    await page.getByRole('searchbox').fill(text);
    await expect.poll(() => page.locator('a.card strong').allTextContents()).toEqual([title]);
  }
  await page.getByRole('link', { name: 'Board' }).click();
  await expect.poll(() => page.getByRole('searchbox').inputValue()).toBe('');
});

test('the charts name a check that failed and then passed on the same files', async () => {
  const run = 'test -e .git/ran || { touch .git/ran; exit 1; }';
  const { project, open } = await newSite({ settings: { checks: { e2e: { run, retries: 1 } } } });
  const queue = queueOf(await project.hub());
  await queue.add('a');
  await queue.take('ann');
  await queue.finish('a');
  const page = await open('/charts', PHONE);

  const row = page.getByRole('row', { name: /^e2e/ });
  expect(await row.getByRole('cell').first().textContent()).toBe('1');
});
