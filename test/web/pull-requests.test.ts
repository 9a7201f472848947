import { expect, test } from 'vitest';
import { hostedProject } from '../github/hosted.ts';
import { serve } from '../support/server.ts';
import { barriersOn, DATABASE, openPage } from './browser.ts';

test('the button opens a pull request, says why it could not, and takes in a failed check', async () => {
  const project = await hostedProject({ database: DATABASE });
  await project.land('a', { 'a.txt': 'a\n' });
  const server = await serve(project);
  const page = await openPage(`${server.url}/#token=${server.tokens.admin}`);

  project.github.fail(/^POST .*pulls$/, { status: 422, data: { message: 'Not today' } });
  await page.getByRole('button', { name: 'Open a pull request' }).click();
  await page.getByRole('alert').getByText('Not today').waitFor();
  await page.getByRole('button', { name: 'Open a pull request' }).click();
  const link = page.getByRole('link', { name: '#1 Do a' });
  expect(await link.getAttribute('href')).toBe((await project.github.pull(1)).html_url);

  await project.github.check(1, 'failure');
  await page.getByRole('button', { name: 'Push and update' }).click();
  await page.getByText('Checks fail', { exact: true }).waitFor();
  expect(await barriersOn(page)).toEqual([]);

  await project.github.squash(1);
  await project.pr();
  await page.goto('/tasks/a');
  await page.getByText('Merged', { exact: true }).waitFor();
});
