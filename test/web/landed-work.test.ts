import { expect, test } from 'vitest';
import { finishes, scriptedRun } from '../runner/scripted-run.ts';
import { serve } from '../support/server.ts';
import { barriersOn, DATABASE, openPage } from './browser.ts';

test('landed work is sent back from its diff, or reverted once its dependents are named', async () => {
  const project = await scriptedRun({
    database: DATABASE,
    tasks: {
      a: 'echo a > a.txt',
      b: { script: 'cp a.txt b.txt', dependencies: ['a'] },
      c: 'echo c > c.txt',
    },
  });
  await finishes(project.run());
  const landed = () => project.landedFiles().filter((path) => path.endsWith('.txt'));
  const server = await serve(project);
  const page = await openPage(`${server.url}/tasks/c?tab=diff#token=${server.tokens.admin}`);

  await page.getByRole('button', { name: 'Comment on line 1 of c.txt' }).click();
  await page.keyboard.type('In capitals.');
  await page.getByRole('button', { name: 'Send back with 1 comment' }).click();
  await page.getByText('Sent back c.').waitFor();
  expect((await project.call('get_brief', { task_id: 'c' })).brief).toContain('In capitals.');

  await page.goto('/tasks/a?tab=diff');
  await page.getByRole('button', { name: 'Revert' }).click();
  const dialog = page.getByRole('dialog');
  await dialog.getByRole('button', { name: 'Revert' }).click();
  await dialog.getByRole('link', { name: 'Do b' }).waitFor();
  expect(landed()).toEqual(['a.txt', 'b.txt', 'c.txt']);
  expect(await barriersOn(page)).toEqual([]);
  await dialog.getByLabel('Revert 1 dependent task too').check();
  await dialog.getByRole('button', { name: 'Revert' }).click();
  await page.getByText('Reverted a, b.').waitFor();
  expect(landed()).toEqual(['c.txt']);
});

test("the diff is the task's own change over all its tries, as git has it", async () => {
  const project = await scriptedRun({
    database: DATABASE,
    tasks: {
      earlier: 'echo other > other.txt',
      login: {
        dependencies: ['earlier'],
        script: `if [ ! -e first.js ]; then echo 'const password = readPassword();' > first.js; exit 1; fi
echo 'const second = 2;' > second.js`,
      },
    },
    settings: { checks: { test: 'test ! -e first.js || test -e second.js' } },
  });
  await finishes(project.run());
  const server = await serve(project);
  const page = await openPage(`${server.url}/tasks/login?tab=diff#token=${server.tokens.admin}`);

  await page.getByText('2 files changed').waitFor();
  await expect
    .poll(() => page.locator('.diff-code-insert').allTextContents())
    .toEqual(['const password = readPassword();', 'const second = 2;']);
});
