import { expect, test } from 'vitest';
import { queueOf } from '../support/queue.ts';
import { barriersOn, button, DATABASE, newSite, PHONE, settled } from './browser.ts';

const PRICE = 'export function price(cents) {\n  return cents;\n}\n';
const TEST = "test('price', () => {\n  assert.equal(price(100), 100);\n});\n";
const discounted = (rate) => ({ 'src/price.js': PRICE.replace('cents;', `cents * ${rate};`) });
const SKIPPED = { 'test/price.test.js': TEST.replace('test(', 'test.skip(') };

/** A site where a person reviews everything, and `submit` to do a task's work as its agent would. */
async function reviewSite() {
  const site = await newSite({
    settings: { checks: { test: 'true' }, review: { person: 'always' } },
    files: { 'src/price.js': PRICE, 'test/price.test.js': TEST },
  });
  const workers = {};
  const submit = async (id: string, files: Record<string, string>, fields = {}) => {
    if (!workers[id]) {
      await site.queue.add(id);
      const tree = site.project.addWorktree(id);
      workers[id] = { tree, queue: queueOf(await site.project.hub({ root: tree.root })) };
    }
    const { tree, queue } = workers[id];
    const { brief } = await queue.take(`agent-${id}`, { task_id: id });
    tree.write(files);
    await queue.finish(id, fields);
    return brief;
  };
  const review = (task_id: string) => site.queue.call('get_review', { task_id });
  return { ...site, submit, review };
}

const changed = (page, sign) => page.locator(`.diff-code-${sign}`).allTextContents();

async function commentOn(page, line: number, path: string, text: string) {
  await button(page, `Comment on line ${line} of ${path}`).click();
  await page.keyboard.type(text);
}

test('a person comments on a line, sends it back, sees the new round and approves', async () => {
  const { queue, open, submit, review } = await reviewSite();
  await submit('sale', discounted(0.5));
  const page = await open();
  await page.getByRole('link', { name: 'Open the review' }).click();
  await commentOn(page, 2, 'src/price.js', 'It is a tenth off, not half.');

  await page.getByRole('link', { name: 'Board' }).click();
  await page.getByRole('region', { name: 'In review' }).getByRole('link').click();
  await page.reload();
  const comment = page.getByLabel('Your comment on src/price.js:2');
  expect(await comment.inputValue()).toBe('It is a tenth off, not half.');
  const sent = [];
  page.on('request', (request) => request.url().endsWith('_work') && sent.push(request.url()));
  await button(page, 'Send back with 1 comment').dblclick();
  await page.getByText('Back in the queue', { exact: true }).waitFor();
  expect(sent).toHaveLength(1);
  expect((await review('sale')).verdicts).toMatchObject([
    { verdict: 'revise', comments: [{ path: 'src/price.js', line: 2, side: 'new' }] },
  ]);

  expect(await submit('sale', discounted(0.9))).toContain('It is a tenth off, not half.');
  await button(page, 'Show round 2').click();
  await page.locator('.diff').getByText('It is a tenth off, not half.').waitFor();
  expect(await changed(page, 'delete')).toEqual(['  return cents * 0.5;']);
  expect(await changed(page, 'insert')).toEqual(['  return cents * 0.9;']);
  expect(await comment.count()).toBe(0);
  await button(page, 'Whole change').click();
  await expect.poll(() => changed(page, 'delete')).toEqual(['  return cents;']);

  await button(page, 'Approve').click();
  await page.getByText('Complete', { exact: true }).waitFor();
  expect((await queue.get('sale')).status).toBe('complete');
});

test('the riskiest comes first, a flag leads to its line, and keys go through the list', async () => {
  const { queue, open, submit } = await reviewSite();
  await submit('honest', discounted(0.9));
  await submit('doubtful', { ...discounted(0.5), ...SKIPPED });
  const page = await open('/reviews');
  await page.getByText('2 changes to judge').waitFor();

  await page.keyboard.press('j');
  await page.getByRole('heading', { name: 'Do doubtful' }).waitFor();
  await button(page, 'test/price.test.js:1').click();
  const tests = page.getByRole('region', { name: 'Tests' });
  await tests.locator('tr:has-text("test.skip(") + tr :focus').waitFor();
  expect(await tests.locator('summary').allTextContents()).toEqual(['test/price.test.js+1−1']);

  await button(page, 'Approve').click({ trial: true });
  await page.keyboard.press('Shift+A');
  await page.getByRole('heading', { name: 'Do honest' }).waitFor();
  expect((await queue.get('doubtful')).status).toBe('complete');
  expect((await queue.get('honest')).status).toBe('in_review');
});

test('a verdict on work that has changed is refused, and nothing typed is lost', async () => {
  const { queue, open, submit, review } = await reviewSite();
  await submit('sale', discounted(0.5));
  const page = await open('/reviews/sale');
  await commentOn(page, 2, 'src/price.js', 'Round it.');
  await page.getByLabel('Summary').fill('Nearly there.');

  // The work changes while the verdict is on its way.
  const overtake = async (route) => {
    await queue.call('revise_work', { task_id: 'sale', summary: 'A tenth off.' });
    await submit('sale', discounted(0.9));
    await route.continue();
  };
  await page.route('**/approve_work', overtake, { times: 1 });
  await button(page, 'Approve').click();
  await page.getByRole('alert').getByText('has changed since').waitFor();
  expect(await review('sale')).toMatchObject({ status: 'in_review', round: 2, verdicts: [] });
  expect(await changed(page, 'insert')).toEqual(['  return cents * 0.5;']);

  await button(page, 'Show round 2').click();
  await button(page, 'Send back').click();
  await page.getByText('Back in the queue', { exact: true }).waitFor();
  expect((await review('sale')).verdicts[0].summary).toBe(
    'Nearly there.\n\nOn src/price.js:2 in round 1: Round it.',
  );
});

test('a review passes axe everywhere, shows markup as text, and gives a viewer no say', async () => {
  const markup = '<b id="made">bold</b>';
  const { queue, open, submit } = await reviewSite();
  await submit('sale', discounted(0.5));
  const comments = [{ path: 'src/price.js', line: 2, body: markup }];
  await queue.call('revise_work', { task_id: 'sale', summary: markup, comments });
  const files = { ...discounted(0.9), ...SKIPPED, 'page.html': `${markup}\n` };
  await submit('sale', files, { explanation: markup });

  for (const options of DATABASE ? [{}] : [{}, { colorScheme: 'dark' }, PHONE]) {
    const page = await open('/', options);
    for (const path of ['/', '/reviews', '/tasks/sale?tab=diff', '/reviews/sale']) {
      await page.goto(path);
      await page.getByText('1 flag').first().waitFor();
      await settled(page);
      expect.soft(await barriersOn(page), path).toEqual([]);
    }
    await commentOn(page, 1, 'page.html', markup);
    await page.keyboard.press('Escape');
    await page.keyboard.press('s');
    expect.soft(await barriersOn(page)).toEqual([]);
    expect(await changed(page, 'insert')).toContain(markup);
    expect(await page.locator('#made').count()).toBe(0);
    await page.close();
  }

  const page = await open('/reviews/sale', { role: 'viewer' });
  await page.locator('.diff').first().waitFor();
  expect(await button(page, /Approve|Send back|Comment on/).count()).toBe(0);
  expect(await page.getByRole('textbox').count()).toBe(0);
});

test('of 5,000 lines only those near the screen are drawn, and the last takes a comment', async () => {
  const { open, submit, review } = await reviewSite();
  const lines = Array.from(
    { length: 5000 },
    (_, index) => `export const n${index + 1} = ${index};`,
  );
  await submit('large', { 'src/large.js': `${lines.join('\n')}\n` });
  const page = await open('/reviews/large');
  await page.locator('.diff .token.keyword').first().waitFor();

  const last = button(page, 'Comment on line 5000 of src/large.js');
  const reachEnd = async () => {
    await page.locator('main').evaluate((main) => main.scrollTo(0, main.scrollHeight));
    return last.count();
  };
  await expect.poll(reachEnd, { timeout: 60_000 }).toBe(1);
  expect(await page.locator('.diff-line').count()).toBeLessThan(1000);
  await commentOn(page, 5000, 'src/large.js', 'Generate these.');
  await button(page, 'Send back with 1 comment').click();
  await page.getByText('Back in the queue', { exact: true }).waitFor();
  expect((await review('large')).verdicts[0].comments[0].excerpt).toContain('n5000');
});
