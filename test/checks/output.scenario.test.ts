import {
  existsSync,
  readdirSync,
  readFileSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect, onTestFinished, test, vi } from 'vitest';
import { countsOf, testsOf } from '../../src/core/checks/api.ts';
import { Transcript } from '../../src/core/checks/logs.ts';
import { DAY } from '../../src/kernel/clock.ts';
import { newProject, onEachDatabase, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';

const TOKEN = `ghp_${'a1'.repeat(18)}`;
const SUITE = `
const { test } = require('node:test');
for (let number = 0; number <= 150; number += 1) {
  test('case ' + number, () => {
    if (number === 3) require('node:assert').strictEqual('pears', 'apples');
    if (number === 4) console.log('ghp_' + 'a1'.repeat(18));
  });
}`;

async function claimed(project) {
  const queue = queueOf(await project.hub());
  await queue.add('A');
  await queue.take();
  return queue;
}

onEachDatabase('one failure among 150 passes', (database) => {
  test('leads the refusal, the brief and show, and all the output can be had', async () => {
    const checks = { test: 'node --test --test-reporter=tap' };
    const project = newProject({ database, settings: { checks }, files: { 'a.test.js': SUITE } });
    const queue = await claimed(project);
    const failure = /Failed: case 3\n.*'pears'.*'apples'/s;

    const { message, details } = await refusal(queue.finish('A'));
    expect(message).toContain('test exited with 1 (case 3).');
    expect(message).toContain('`baton show A --part check_output`');
    expect(details.output.slice(0, 400)).toMatch(failure);
    expect(details.output).not.toContain('case 150');
    expect((await queue.call('get_brief', { task_id: 'A' })).brief).toMatch(failure);
    expect((await project.cli(['show', 'A'])).stdout).toMatch(failure);

    const { stdout } = await project.cli(['show', 'A', '--part', 'check_output']);
    expect(stdout.match(/^(not )?ok \d+ - case/gm)).toHaveLength(151);
    expect(stdout).toContain('[masked]');
    const logs = join(project.root, '.git/baton/checks');
    expect(readFileSync(join(logs, readdirSync(logs)[0]), 'utf8')).not.toContain(TOKEN);
  });
});

test('a cause that no runner names is not buried under the passing tests', async () => {
  const passes = `seq 1000 | sed 's/^/PASSED test_cart.py::test_/'`;
  const test = `echo 'Required coverage not reached'; ${passes}; echo '1000 passed in 1.0s'; exit 1`;
  const queue = await claimed(newProject({ settings: { checks: { test } } }));
  const { message, details } = await refusal(queue.finish('A'));
  expect(details.output).toMatch(/\nRequired coverage not reached\n1000 passed in 1.0s$/);
  expect(message).toContain('part check_output');
});

test('a repair is told which test failed', async () => {
  const suite = SUITE.replace('number === 3', "number === 3 && has('a') && has('b')");
  const files = { 'a.test.js': `const has = require('node:fs').existsSync;${suite}` };
  const project = newProject({ settings: { checks: { test: 'node --test' } }, files });
  const hub = await project.hub();
  for (const name of ['a', 'b']) {
    const worktree = project.addWorktree(name).root;
    await queueOf(hub).add(name);
    await queueOf(hub).take(name, { worktree });
    writeFileSync(join(worktree, name), name);
    await queueOf(hub).finish(name, { worker_id: name, worktree });
  }
  await project.cli(['land']);

  const [repair] = (await hub.call('list_tasks', { status: 'queued' })).tasks;
  const { description } = await queueOf(hub).get(repair.task_id);
  expect(description).toMatch(/Failed: case 3\n.*'pears'.*baton show b --part check_output/s);
});

test('old outputs go, and their ends remain', async () => {
  const project = newProject({ settings: { checks: { test: 'seq 5000; exit 1' } } });
  const queue = await claimed(project);
  const whole = async () =>
    (await queue.call('get_task', { task_id: 'A', part: 'check_output' })).text;
  await refusal(queue.finish('A'));
  expect(await whole()).toContain('\n1\n2\n');

  const logs = join(project.root, '.git/baton/checks');
  const age = (name, days) => utimesSync(join(logs, name), 0, new Date(Date.now() - days * DAY));
  const [first] = readdirSync(logs);
  age(first, 15);
  for (const [name, megabytes, days] of [
    ['recent.log', 200, 1],
    ['surplus.log', 100, 2],
  ]) {
    writeFileSync(join(logs, name), '');
    truncateSync(join(logs, name), megabytes * 2 ** 20);
    age(name, days);
  }
  const { warnings } = await queue.call('trigger_validation', {});
  expect(readFileSync(/ is in (.*)\.$/.exec(warnings[0])[1], 'utf8')).toMatch(/^1\n2\n/);
  const kept = [first, 'recent.log', 'surplus.log'].filter((name) => existsSync(join(logs, name)));
  expect(kept).toEqual(['recent.log']);
  expect(await whole()).toMatch(/only the end.*14 days.*\n5000$/s);
});

test('an endless output keeps whole lines from its start and its end', () => {
  const transcript = new Transcript();
  transcript.write('first\n');
  const chunk = 'a line of noise\n'.repeat(4001);
  for (let count = 0; count < 1000; count += 1) transcript.write(chunk);
  transcript.write('last');
  const { text, isWhole } = transcript.finish();
  expect(isWhole).toBe(false);
  expect(text.length).toBeLessThan(16_100_000);
  expect(text.replaceAll('a line of noise\n', '')).toMatch(
    /^first\n\[About .* left out.*\]\nlast$/,
  );
});

test('checks run with CI=true, unless it is set', async () => {
  onTestFinished(() => vi.unstubAllEnvs());
  const hub = await newProject({ settings: { checks: { test: 'echo "$CI"' } } }).hub();
  const printed = async () => (await hub.call('trigger_validation', {})).checks[0].output;
  vi.stubEnv('CI', undefined);
  expect(await printed()).toBe('true');
  vi.stubEnv('CI', 'false');
  expect(await printed()).toBe('false');
});

test('tests come from the XML that the check wrote, and a reused pass still has them', async () => {
  const report = (name) => `<testsuite><testcase name="${name}"/></testsuite>`;
  const checks = { test: `mkdir -p build/results; echo '${report('new')}' > build/results/a.xml` };
  const project = newProject({ settings: { checks }, files: { '.gitignore': '*.xml\n' } });
  writeFileSync(join(project.root, 'stale.xml'), report('stale'));
  const queue = await claimed(project);
  await queue.call('trigger_validation', {});
  expect((await queue.finish('A')).verification.reused).toBe(true);

  const database = new DatabaseSync(join(project.root, '.git/baton/hub.db'));
  onTestFinished(() => database.close());
  const { results } = database
    .prepare('select * from check_runs where reused_from is not null')
    .get();
  const [result] = JSON.parse(results);
  expect(testsOf(result)).toEqual([{ name: 'new', outcome: 'passed' }]);
  expect(countsOf(result)).toEqual({ passed: 1, failed: 0, skipped: 0 });
});
