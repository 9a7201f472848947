import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ownMounts } from '../faults/disk.ts';
import { scriptedRun } from '../runner/scripted-run.ts';
import { claimedTask } from '../submissions/claimed.ts';
import { BATON } from '../support/processes.ts';
import { newProject } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';
import { scratchFolder } from '../support/repository.ts';

/** A machine that no other test's clones are on. */
function ownMachine() {
  const folder = join(scratchFolder(), 'machine');
  vi.stubEnv('BATON_MACHINE_DIR', folder);
  onTestFinished(() => void vi.unstubAllEnvs());
  const tickets = () => readdirSync(folder, { recursive: true }).join();
  return {
    folder,
    untilOneWaits: () => expect.poll(tickets).toContain('.waiting'),
    /** Permissions would not stop root from writing, but a file in the folder's place does. */
    spoil() {
      rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
      writeFileSync(folder, '');
    },
  };
}

/** Another project, whose check has started and runs until it is told to end. */
async function busyProject(terms = {}) {
  const notes = scratchFolder();
  const run = `touch ${notes}/started; while [ -e ${notes}/started ]; do sleep 0.05; done`;
  const hub = await newProject({ settings: { checks: { test: { run, ...terms } } } }).hub();
  const result = hub.call('trigger_validation', {});
  const end = () => {
    rmSync(join(notes, 'started'), { force: true });
    return result;
  };
  onTestFinished(async () => void (await end().catch(() => {})));
  await expect.poll(() => existsSync(join(notes, 'started'))).toBe(true);
  return { end };
}

test('a project with a limit waits for the checks that asked before it, and for no later ones', async () => {
  const machine = ownMachine();
  const earlier = await busyProject();
  const ran = join(scratchFolder(), 'ran');
  const settings = { parallel_checks: 1, checks: { test: `touch ${ran}` } };
  const limited = (await newProject({ settings }).hub()).call('trigger_validation', {});
  await machine.untilOneWaits();
  await busyProject();
  expect(existsSync(ran)).toBe(false);

  await earlier.end();

  await expect.poll(() => existsSync(ran)).toBe(true);
  expect((await limited).status).toBe('passed');
});

async function taskWithExclusiveCheck(run = 'true') {
  const task = await claimedTask({ settings: { checks: { test: { run, exclusive: true } } } });
  task.sh('touch a.txt');
  return task;
}

const passedWithWarning = (folder: string) => ({
  evidence: 'verified',
  warnings: [expect.stringContaining(folder)],
});

test("a check goes on with a warning if the machine's folder cannot be written", async () => {
  const machine = ownMachine();
  machine.spoil();
  const { queue } = await taskWithExclusiveCheck();

  expect(await queue.finish('A')).toMatchObject(passedWithWarning(machine.folder));
});

test("a check that is waiting goes on with a warning if the machine's folder is lost", async () => {
  const machine = ownMachine();
  const other = await busyProject({ exclusive: true });
  const { queue } = await taskWithExclusiveCheck();
  const finishing = queue.finish('A');
  await machine.untilOneWaits();

  machine.spoil();

  expect(await finishing).toMatchObject(passedWithWarning(machine.folder));
  expect((await other.end()).status).toBe('passed');
});

test('a check that outlasts its call warns once of a folder, however long it waits', async () => {
  const machine = ownMachine();
  const other = await busyProject({ exclusive: true });
  const project = newProject({ settings: { checks: { test: { run: 'true', exclusive: true } } } });
  const warnings: string[] = [];
  const onWarning = (message: string) => warnings.push(message);
  const queue = queueOf(await project.hub({ patienceSeconds: 0, onWarning }));
  await queue.add('A');
  await queue.take();
  project.write({ 'a.txt': '' });
  await queue.finish('A');
  await machine.untilOneWaits();

  rmSync(project.path('.git/baton/turns'), { recursive: true });
  project.write({ '.git/baton/turns': '' });
  await other.end();

  await expect.poll(async () => (await queue.get('A')).status).toBe('complete');
  expect(warnings).toEqual([expect.stringContaining('cannot take turns')]);
});

test('a pass stands though its turn cannot be given back', async () => {
  const { folder } = ownMachine();
  const { queue } = await taskWithExclusiveCheck(`rm -r ${folder}; touch ${folder}`);

  expect(await queue.finish('A')).toMatchObject({ evidence: 'verified' });
});

test("a run warns, and spends no attempt, if the clone's own folder cannot be written", async () => {
  const project = await scriptedRun({
    settings: { checks: { test: 'true' } },
    tasks: { a: 'touch a.txt' },
  });
  project.write({ '.git/baton/turns': '' });

  const { stdout, stderr } = await project.run('--no-preflight');

  expect(stdout + stderr).toMatch(/cannot take turns in .*baton\/turns.*ENOTDIR/);
  expect(project.launches()).toHaveLength(1);
  expect(project.landedFiles()).toContain('a.txt');
});

const mounts = ownMounts();

test.skipIf(!mounts).each([
  ['has no room for data', 'size=4k', 'head -c 4096 /dev/zero > ballast'],
  ['has no room for files', 'nr_inodes=4', 'true'],
  ['is read-only', 'ro', 'true'],
])("checks run though the machine's folder %s", (_how, option, fill) => {
  const disk = scratchFolder();
  const project = newProject({ settings: { checks: { test: { run: 'true', exclusive: true } } } });
  const mount = `mount -t tmpfs -o mode=700,${option} none ${disk}; (cd ${disk}; ${fill})`;
  const script = `${mount}; BATON_MACHINE_DIR=${disk} exec "$@"`;
  const [program, ...options] = mounts;
  const baton = [process.execPath, BATON, 'check'];

  const { status, stderr } = spawnSync(program, [...options, 'sh', '-ec', script, 'sh', ...baton], {
    cwd: project.root,
    encoding: 'utf8',
  });

  expect(status, stderr).toBe(0);
});
