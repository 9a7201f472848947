import { expect, test } from 'vitest';
import { startCli } from '../support/processes.ts';
import { scratchFolder } from '../support/repository.ts';
import { barriersOn, newSite, openPage, PHONE, settled } from './browser.ts';

const LOOKS = { light: {}, dark: { colorScheme: 'dark' }, phone: PHONE };

/** Each page with words that it shows in the demo. */
const FILLED = {
  '/': 'May the program take a dependency',
  '/?view=answered': 'Answered by',
  '/board': 'Stalled',
  '/graph': 'Critical path',
  '/timeline': 'worker-2',
  '/sessions': '1 discrepancy',
  '/incidents': 'The pattern takes digits for letters',
  '/charts': 'Groundwork',
  '/assessments': 'No CI runs the tests',
  '/rollbacks': '0.9.1 → 0.9.0',
  '/search?q=json': 'JSON output',
  '/memories/decision-json-output': 'objects lose their order',
  '/tasks/TASK-001?tab=attempts': 'Checks failed',
  '/tasks/TASK-001?tab=diff': 'src/count.js',
};

const EMPTY = {
  '/': 'baton add',
  '/reviews': 'review.person',
  '/runs': 'baton run',
  '/board': 'baton add',
  '/graph': 'baton',
  '/timeline': 'baton run',
  '/sessions': 'baton init',
  '/incidents': 'No incidents',
  '/charts': 'baton plan archive',
  '/assessments': 'baton assess',
  '/rollbacks': 'rollback.command',
  '/search?q=anything': 'Try other words',
  '/tasks/TASK-404': 'There is no task',
  '/nowhere': 'There is no such page',
};

async function visitAll(page, pages: Record<string, string>, look: string) {
  for (const [path, words] of Object.entries(pages)) {
    await page.goto(path);
    await page.getByRole('main').getByText(words).first().waitFor();
    await settled(page);
    expect.soft(await barriersOn(page), `${path}, ${look}`).toEqual([]);
  }
}

test('the demo fills every page, and axe passes them in light, in dark and on a phone', {
  timeout: 900_000,
}, async () => {
  const demo = startCli(['demo', '--serve'], { cwd: scratchFolder() });
  const isOver = () => demo.output.stdout.includes('#token=') || demo.child.exitCode !== null;
  await expect.poll(isOver, { timeout: 300_000 }).toBe(true);
  expect(demo.output.stderr).toBe('');
  const [link] = /http:\S+#token=\S+/.exec(demo.output.stdout);

  for (const [look, options] of Object.entries(LOOKS)) {
    const page = await openPage(link, options);
    await visitAll(page, FILLED, look);

    await page.goto('/sessions');
    await page.getByRole('link', { name: 'worker-5' }).click();
    const row = page.getByRole('row', { name: /Tasks completed/ });
    await row.waitFor();
    expect(await row.getByRole('cell').allTextContents()).toEqual(['1Differs', '0', '0']);
    expect.soft(await barriersOn(page), `a session, ${look}`).toEqual([]);

    await page.keyboard.press('/');
    await page.getByRole('searchbox').waitFor();
    await page.keyboard.type('flag parsed');
    await page.getByRole('link', { name: /Executor to Reviewer/ }).click();
    await page.getByText('Executor → Reviewer').waitFor();
    await page.close();
  }
  demo.child.kill('SIGINT');
  await demo.finished;
});

test('an empty page says what would fill it', async () => {
  const { open } = await newSite();
  await visitAll(await open(), EMPTY, 'empty');
});
