import {
  chmodSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { mayStart } from '../../src/core/checks/sharing.ts';
import { slotVariables } from '../../src/repo/slots.ts';
import { newProject, onEachDatabase, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';
import { scratchFolder } from '../support/repository.ts';

const linesOf = (file) => (existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : []);

/** One claimed task with a change of its own in each of several worktrees. */
async function claimedInWorktrees(project, ids) {
  const workers = [];
  for (const id of ids) {
    const path = join(scratchFolder(), id);
    project.git('worktree', 'add', '-q', '-b', id, path);
    const queue = queueOf(await project.hub({ root: path }));
    await queue.add(id);
    await queue.take(id);
    writeFileSync(join(path, `${id}.txt`), id);
    workers.push({ path, queue, finish: () => queue.finish(id, { worker_id: id }) });
  }
  return workers;
}

/** A check that notes when it starts and ends, and waits until `together` of them have started. */
function observedCheck(together = 1) {
  const log = join(scratchFolder(), 'log');
  const waiting = `until test $(grep -c + ${log}) -ge ${together}; do sleep 0.05; done`;
  return {
    run: `echo + >> ${log}; ${waiting}; sleep 0.3; echo - >> ${log}`,
    mostAtOnce() {
      let running = 0;
      return Math.max(...linesOf(log).map((sign) => (sign === '+' ? ++running : --running)));
    },
  };
}

/** A check that fails on its first runs. */
function failingAtFirst(failures, message = 'no luck') {
  const log = join(scratchFolder(), 'log');
  return {
    run: `echo run >> ${log}; test $(wc -l < ${log}) -gt ${failures} || { echo '${message}'; exit 1; }`,
    runs: () => linesOf(log).length,
  };
}

describe('who may start', () => {
  test.each([
    ['shared', ['shared', 'exclusive'], [], 9, true],
    ['shared', ['shared', 'shared'], [], 2, false],
    ['shared', ['shared'], ['shared'], 2, false],
    ['shared', ['alone'], [], 9, false],
    ['shared', ['shared'], ['alone'], 9, false],
    ['shared', ['exclusive'], ['exclusive'], 9, true],
    ['exclusive', ['shared'], [], 9, true],
    ['exclusive', ['exclusive'], [], 9, false],
    ['exclusive', [], ['exclusive'], 9, false],
    ['alone', ['shared'], [], 9, false],
    ['alone', [], ['shared'], 9, false],
    ['alone', [], [], 1, true],
  ])('%s beside %j, after %j, at most %i: %s', (need, running, earlier, limit, expected) => {
    expect(mayStart(need, { running, earlier, limit })).toBe(expected);
  });
});

test.each([
  ['with no limit', {}, {}, 3],
  ['with parallel_checks', { parallel_checks: 2 }, {}, 2],
  ['when exclusive', {}, { exclusive: true }, 1],
])('checks that run at once %s', async (_title, settings, terms, expected) => {
  ownMachine();
  const check = observedCheck(expected);
  const project = newProject({
    settings: { ...settings, checks: { test: { run: check.run, ...terms } } },
  });
  const workers = await claimedInWorktrees(project, ['A', 'B', 'C']);
  const results = await Promise.all(workers.map(({ finish }) => finish()));
  expect(results.map(({ evidence }) => evidence)).toEqual(['verified', 'verified', 'verified']);
  expect(check.mostAtOnce()).toBe(expected);
});

/** Keeps this test's clones apart from those of all other tests. */
function ownMachine(): string {
  const folder = scratchFolder();
  vi.stubEnv('BATON_MACHINE_DIR', folder);
  onTestFinished(() => void vi.unstubAllEnvs());
  return folder;
}

test.each([
  ['exclusive checks take turns', {}, { exclusive: true }, 0o700, 1],
  ['parallel_checks counts them all', { parallel_checks: 1 }, {}, 0o700, 1],
  ['a folder that others can write to is not used', {}, { exclusive: true }, 0o777, 2],
])('among the clones of a machine, %s', async (_title, settings, terms, mode, expected) => {
  chmodSync(ownMachine(), mode);
  const check = observedCheck(expected);
  const checks = { test: { run: check.run, ...terms } };
  const clones = [1, 2].map(() => newProject({ settings: { ...settings, checks } }));
  // A laptop had another name when Baton first ran in this clone.
  clones[0].write({ [`.git/baton/hosts/name-${encodeURIComponent(hostname())}`]: 'at-home' });
  const hubs = await Promise.all(clones.map((clone) => clone.hub()));
  await Promise.all(hubs.map((hub) => hub.call('trigger_validation', {})));
  expect(check.mostAtOnce()).toBe(expected);
});

test('clones that would start at the same ports get different ones, and keep them', () => {
  ownMachine();
  const clones = [1, 2].map(() => ({ commonDir: 'alike', stateDir: scratchFolder() }));
  const ports = () => clones.map((clone) => slotVariables(clone, clone.stateDir).BATON_PORT);
  const first = ports();
  expect(new Set(first).size).toBe(2);
  expect(ports()).toEqual(first);
});

test('the turn of a process that is killed goes to the next check', async () => {
  const started = join(scratchFolder(), 'started');
  const run = `test -e ${started} || { touch ${started}; sleep 600; }`;
  const project = newProject({ settings: { checks: { test: { run, exclusive: true } } } });
  const [waiting] = await claimedInWorktrees(project, ['A']);
  const doomed = await project.mcp();
  await queueOf(doomed).add('B');
  await queueOf(doomed).take();
  const lost = refusal(queueOf(doomed).finish('B'));
  await expect.poll(() => existsSync(started)).toBe(true);

  const finishing = waiting.finish();
  process.kill(doomed.pid, 'SIGKILL');
  await lost;
  expect((await finishing).evidence).toBe('verified');
});

test('each live worktree has ten ports and a slot of its own, and a deleted one gives them up', async () => {
  const log = join(scratchFolder(), 'log');
  const project = newProject({
    settings: { checks: { test: `echo $BATON_SLOT $BATON_PORT >> ${log}` } },
  });
  const workers = await claimedInWorktrees(project, ['A', 'B', 'C']);
  await workers[0].finish();
  await workers[1].finish();
  rmSync(workers[0].path, { recursive: true });
  await workers[2].finish();

  const [first, second, third] = linesOf(log).map((line) => line.split(' ').map(Number));
  expect([first[0], second[0]]).toEqual([1, 2]);
  expect(Math.abs(second[1] - first[1])).toBeGreaterThanOrEqual(10);
  expect(third).toEqual(first);
});

test('the set-up, the agent and the checks of a worktree are told the same port', async () => {
  const log = join(scratchFolder(), 'log');
  const note = (who) => `echo ${who} $BATON_PORT $PWD >> ${log}`;
  const project = newProject({
    settings: { worktrees: { setup: note('setup') }, checks: { test: note('check') } },
  });
  await project.cli(['add', 'Work']);
  await project.cli(['run', '--no-preflight', '--exec', `${note('agent')}; echo x > work.txt`]);

  const notes = linesOf(log).map((line) => line.split(' '));
  const [, port, folder] = notes.find(([who]) => who === 'agent');
  expect(port).toMatch(/^[23]\d{3}0$/);
  expect(notes.filter((note) => note[2] === folder).map((note) => note[1])).toEqual(
    notes.filter((note) => note[2] === folder).map(() => port),
  );
  expect(notes.filter((note) => note[1] === port).map(([who]) => who)).toEqual(
    expect.arrayContaining(['setup', 'agent', 'check']),
  );
});

onEachDatabase('flaky checks', (database) => {
  test('a retry that passes costs no attempt, and the check is counted as flaky', async () => {
    const check = failingAtFirst(2);
    const settings = { checks: { lint: 'true', test: { run: check.run, retries: 3 } } };
    const [{ queue, finish }] = await claimedInWorktrees(newProject({ database, settings }), ['A']);

    expect((await finish()).evidence).toBe('verified');
    expect(check.runs()).toBe(3);
    expect((await queue.get('A')).attempts).toBe(0);
    expect((await queue.call('get_stats', {})).flaky_checks).toMatchObject([
      { check: 'test', trees: 1 },
    ]);
  });
});

test('a check that fails every time is refused after its retries, and is not flaky', async () => {
  const check = failingAtFirst(99);
  const project = newProject({ settings: { checks: { test: { run: check.run, retries: 1 } } } });
  const [{ queue, finish }] = await claimedInWorktrees(project, ['A']);

  expect((await refusal(finish())).details.attempts_left).toBe(2);
  expect(check.runs()).toBe(2);
  expect((await queue.call('get_stats', {})).flaky_checks).toEqual([]);
});

test('without retries, the same files failing and then passing show in stats', async () => {
  const check = failingAtFirst(1);
  const project = newProject({ settings: { checks: { test: check.run } } });
  const [{ finish }] = await claimedInWorktrees(project, ['A']);

  expect((await refusal(finish())).code).toBe('VERIFICATION_FAILED');
  await finish();
  expect((await project.cli(['stats'])).stdout).toContain(
    'Flaky: test both failed and passed on 1 tree',
  );
});

test('a pass after the agent has installed what was missing is not flaky, nor one in another worktree', async () => {
  const settings = { checks: { test: 'cat node_modules/library' } };
  const project = newProject({ settings, files: { '.gitignore': 'node_modules\n' } });
  const [first, second] = await claimedInWorktrees(project, ['A', 'B']);
  renameSync(join(second.path, 'B.txt'), join(second.path, 'A.txt'));
  writeFileSync(join(second.path, 'A.txt'), 'A');
  for (const { finish } of [first, second]) await refusal(finish());

  mkdirSync(join(first.path, 'node_modules'));
  writeFileSync(join(first.path, 'node_modules/library'), '');

  expect((await first.finish()).evidence).toBe('verified');
  expect((await first.queue.call('get_stats', {})).flaky_checks).toEqual([]);
});

test('a check that finds its port in use runs once more, with no setting', async () => {
  const check = failingAtFirst(1, 'Error: listen EADDRINUSE: address already in use :::3000');
  const project = newProject({ settings: { checks: { test: check.run } } });
  const [{ finish }] = await claimedInWorktrees(project, ['A']);

  const result = await finish();
  expect(result.evidence).toBe('verified');
  expect(result.warnings.join()).toContain('$BATON_PORT');
});

describe('no fix task is queued for a failure that goes away when the check runs alone', () => {
  test('if nobody owns it', async () => {
    const hub = await newProject({ settings: { checks: { test: failingAtFirst(1).run } } }).hub();

    expect((await hub.call('trigger_validation', {})).status).toBe('passed');
    expect((await hub.call('list_tasks', {})).total).toBe(0);
  });

  test('if it has stopped two tasks', async () => {
    const project = newProject({ settings: { checks: { test: failingAtFirst(3).run } } });
    const [first, second, idle] = await claimedInWorktrees(project, ['A', 'B', 'C']);
    rmSync(join(idle.path, 'C.txt'));
    await idle.queue.call('trigger_validation', {});

    expect((await refusal(first.finish())).details.failed_before).toEqual(['test']);
    expect((await second.finish()).evidence).toBe('verified');
    expect((await first.queue.call('list_tasks', {})).total).toBe(3);
  });
});
