import { expect, test } from 'vitest';
import { scriptedRun } from '../runner/scripted-run.ts';
import { recordedRun, watchRuns } from '../runs/recorded-runs.ts';
import { isRunning } from '../support/processes.ts';
import { startServeCommand } from '../support/server.ts';
import { barriersOn, DATABASE, newSite, openPage, PHONE, settled } from './browser.ts';

const WORKERS = { runner: { workers: { painter: { exec: 'sh "$NOTES/agent.sh"' } } } };

const PAINTS = `
if grep -q 'Make it blue' "$BATON_BRIEF_FILE"; then echo blue > colour.txt; exit; fi
echo red > colour.txt; echo 'Mixing <b>red</b>'
await restarted; echo 'Still mixing'
await never`;

test('a run is started, watched and steered, and goes on while the server restarts', async () => {
  const tasks = { door: PAINTS, roof: 'signal roof $$; await never' };
  const project = await scriptedRun({ tasks, settings: WORKERS, database: DATABASE });
  const { read, reaches } = watchRuns(project.call);
  const server = await startServeCommand(project);
  const page = await openPage(server.link);
  const press = (name: string) => page.getByRole('button', { name, exact: true }).click();
  const follow = (name: string) => page.getByRole('link', { name, exact: true }).first().click();

  await follow('Runs');
  await press('Start a run');
  await page.getByLabel('Agents at once').fill('2');
  await page.getByLabel('Budget').fill('5');
  await press('Start');
  await page.getByRole('link', { name: 'Watch roof' }).waitFor();
  expect.soft(await barriersOn(page)).toEqual([]);
  await follow('Watch door');
  await page.getByRole('log').getByText('Mixing <b>red</b>').waitFor();
  const before = await read();
  expect(before).toMatchObject({ status: 'running', workers: 2, budget_usd: 5 });

  server.child.kill('SIGKILL');
  await server.finished;
  project.signal('restarted');
  await startServeCommand(project, ['--port', new URL(server.url).port]);
  await page.getByRole('log').getByText('Still mixing').waitFor();
  expect(await read()).toMatchObject({ status: 'running', pid: before.pid });

  await page.getByLabel('Message to the agent').fill('Make it blue.');
  await press('Send');
  await page.getByText('Delivered', { exact: true }).waitFor();

  const roofer = Number(await project.signalled('roof'));
  await follow('Runs');
  await follow('Watch roof');
  await press('Stop agent');
  await expect.poll(async () => (await project.task('roof')).status).toBe('blocked');
  expect(isRunning(roofer)).toBe(false);

  await follow('Runs');
  await page.getByText('1 landed on baton/integration').waitFor();
  expect(project.landed('colour.txt')).toBe('blue');
  expect((await project.task('door')).retry_count).toBe(0);
  await press('Stop the run');
  await press('Stop');
  await reaches('interrupted');
  await page.getByRole('link', { name: /RUN-001/ }).click();
  await page.getByText('1 task was left').waitFor();
  await settled(page);
  expect.soft(await barriersOn(page)).toEqual([]);
});

test("the forms keep what was typed, and a change undoes nobody else's", async () => {
  const { project, server, open } = await newSite({ settings: WORKERS });
  const { run_id } = await recordedRun(project, { clock: () => Date.now() + 3_600_000 });
  await server.hub.call('change_run', { workers: 2, budget: 10 });
  const page = await open('/runs', PHONE);
  const press = (name: string) => page.getByRole('button', { name, exact: true }).click();

  await press('Start a run');
  await page.getByLabel('A new goal').check();
  await page.getByRole('textbox').fill('Paint the shed');
  await page.getByLabel('The whole queue').check();
  await page.getByLabel('painter').uncheck();
  await press('Start');
  await page.getByText('Choose at least one agent.').waitFor();
  await page.reload();
  await press('Start a run');
  await page.getByLabel('A new goal').check();
  expect(await page.getByRole('textbox').inputValue()).toBe('Paint the shed');
  expect(await page.getByLabel('painter').isChecked()).toBe(false);
  expect.soft(await barriersOn(page)).toEqual([]);
  await press('Close');

  await press('Change');
  await page.getByLabel('Agents at once').fill('3');
  await server.hub.call('change_run', { budget: 50 });
  await press('Save');
  await press('Pause');
  await page.getByRole('button', { name: 'Resume' }).waitFor();
  const run = await server.hub.call('get_run', { run_id });
  expect(run).toMatchObject({ status: 'paused', workers: 3, budget_usd: 50 });

  const viewer = await open('/runs', { role: 'viewer' });
  await viewer.getByText('Budget: $50.00').waitFor();
  expect(await viewer.getByRole('main').getByRole('button').count()).toBe(0);
});
