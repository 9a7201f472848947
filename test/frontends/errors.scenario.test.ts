import { spawnSync } from 'node:child_process';
import { cpSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ownMounts } from '../faults/disk.ts';
import { freePort } from '../support/postgres.ts';
import { BATON } from '../support/processes.ts';
import { newProject } from '../support/project.ts';
import { callCli, refusalsIn } from '../support/refusals.ts';
import { checkout, scratchFolder } from '../support/repository.ts';
import { send } from '../support/server.ts';
import { startService } from '../support/services.ts';

const WORDS = { NODE: process.execPath, BATON };
/** util-linux's `script` gives a command a real terminal. */
const HAS_SCRIPT = spawnSync('script', ['--version']).status === 0;
const OWN_MOUNTS = ownMounts();

test.skipIf(!HAS_SCRIPT).for([
  ['import -', 'Nothing is piped in'],
  ['hook claude', 'A coding client runs this'],
])('`baton %s` does not wait for a terminal to type its input', async ([words, cause]) => {
  const project = newProject();
  const refuses = await refusalsIn(project);
  const inTerminal = async () => {
    const args = [
      '--quiet',
      '--command',
      `"$NODE" "$BATON" ${words} --json 2> /dev/null`,
      '/dev/null',
    ];
    const env = { ...process.env, ...WORDS, SHELL: '/bin/sh' };
    const { stdout } = spawnSync('script', args, { cwd: project.root, env, encoding: 'utf8' });
    throw JSON.parse(stdout).error;
  };

  await refuses(inTerminal, 'NO_INPUT', cause);
});

test.skipIf(!OWN_MOUNTS)('a full disk is named, and the queue is whole once there is room', () => {
  const script = `mount -t tmpfs -o size=4m baton "$DISK" || exit
    baton() { "$NODE" "$BATON" "$@" --json; }
    baton add Before > /dev/null
    cat /dev/zero > "$DISK/ballast"
    baton add During > during.json
    rm "$DISK/ballast"
    baton list > after.json`;
  const project = newProject();
  const DISK = scratchFolder();
  const env = { ...process.env, ...WORDS, DISK, BATON_DB: join(DISK, 'hub.db') };
  const [unshare, ...flags] = OWN_MOUNTS;
  spawnSync(unshare, [...flags, 'sh', '-c', script], { cwd: project.root, env });

  expect(JSON.parse(project.read('during.json')).error).toEqual({
    code: 'DISK_FULL',
    message: expect.stringContaining(`The disk that holds ${env.BATON_DB} is full`),
  });
  expect(JSON.parse(project.read('after.json')).tasks).toMatchObject([{ title: 'Before' }]);
});

test('a server that was built without its page says how to build it, and serves the rest', async () => {
  const source = checkout(dirname(dirname(BATON)));
  const copy = checkout(scratchFolder());
  const filter = (path: string) => basename(path) !== 'web';
  cpSync(source.path('dist'), copy.path('dist'), { recursive: true, filter });
  cpSync(source.path('package.json'), copy.path('package.json'));
  symlinkSync(source.path('node_modules'), copy.path('node_modules'));
  const port = await freePort();
  const args = [copy.path('dist/cli.js'), 'serve', '--port', String(port)];
  await startService(process.execPath, args, port, { cwd: newProject().root });
  const get = (path: string) =>
    send(`http://127.0.0.1:${port}${path}`, { method: 'GET', headers: { Accept: 'text/html' } });

  expect((await get('/')).json.error).toEqual({
    code: 'PAGE_NOT_BUILT',
    message: expect.stringContaining('npm run build:web'),
  });
  expect((await get('/healthz')).status).toBe(200);
});

test('a demo whose workers cannot reach Baton fails, and names one of them', async () => {
  const project = newProject();
  const refuses = await refusalsIn(project);
  const preload = checkout(scratchFolder());
  preload.write({ 'no-mcp.cjs': "if (process.argv[2] === 'mcp') process.exit(1);" });
  const env = { NODE_OPTIONS: `--require ${preload.path('no-mcp.cjs')}`, TMPDIR: scratchFolder() };

  await refuses(() => callCli(project, ['demo'], { env }), 'DEMO_FAILED', /worker failed\. \S+: /);
});
