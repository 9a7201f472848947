import { spawnSync } from 'node:child_process';
import {
  chmodSync,
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openHub } from '../../src/index.ts';
import { connectMcp } from '../support/processes.ts';
import { newProject } from '../support/project.ts';

const BATON = join(import.meta.dirname, '../../dist/cli.cjs');

/** A repository, and a temporary folder of its own in which the launcher keeps its code cache. */
function scene() {
  const root = mkdtempSync(join(tmpdir(), 'baton-starting-'));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  spawnSync('git', ['init', '--quiet', root]);
  const cache = join(root, `baton-code-cache-${process.getuid?.()}`);
  const run = (args: string[], input = '', env = {}) => {
    const { status, stdout, stderr } = spawnSync(process.execPath, [BATON, ...args], {
      cwd: root,
      env: { PATH: process.env.PATH, TMPDIR: root, ...env },
      input,
      encoding: 'utf8',
    });
    expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
    return stdout;
  };
  const cached = () => readdirSync(cache).map((name) => join(cache, name));
  /** The cache has a file for each chunk that was loaded, and a chunk names its source files. */
  const loadedCode = () =>
    readdirSync(cache)
      .map((name) => readFileSync(join(BATON, '..', name.replace(/\.cjs\..*/, '.cjs')), 'utf8'))
      .join('\n');
  return { root, cache, run, cached, loadedCode };
}

test('a second start uses the code that the first one cached, and a damaged cache is replaced', () => {
  const { run, cached } = scene();
  const inodes = () => cached().map((file) => statSync(file).ino);
  const output = run(['list', '--help']);
  const written = inodes();
  expect(written).not.toEqual([]);
  expect(run(['list', '--help'])).toBe(output);
  expect(inodes()).toEqual(written);

  for (const file of cached()) writeFileSync(file, 'damaged');
  expect(run(['list', '--help'])).toBe(output);
  for (const file of cached()) expect(readFileSync(file, 'utf8')).not.toBe('damaged');
});

test('no code is cached in a folder that others can write, or when the cache is turned off', () => {
  const { cache, run, cached } = scene();
  mkdirSync(cache, { mode: 0o700 });
  run(['list', '--help'], '', { NODE_DISABLE_COMPILE_CACHE: '1' });
  chmodSync(cache, 0o777);
  run(['list', '--help']);
  expect(cached()).toEqual([]);
});

test("a hook's tool event loads no schemas, no hub and no set-up of clients", () => {
  const { root, run, loadedCode } = scene();
  const event = {
    hook_event_name: 'PreToolUse',
    tool_name: 'mcp__baton__get_task',
    tool_input: {},
  };
  run(['hook', 'claude'], JSON.stringify({ ...event, session_id: 'one', cwd: root }));
  expect(loadedCode()).toContain('src/clients/hooks/handle.ts');
  expect(
    loadedCode().match(/node_modules\/zod|src\/hub\.ts|src\/clients\/config/)?.[0],
  ).toBeUndefined();
});

test('an MCP server that is called for nothing loads neither the hub nor a validator', () => {
  const { run, loadedCode } = scene();
  run(['mcp']);
  expect(loadedCode()).toContain('src/frontends/mcp/server.ts');
  expect(loadedCode().match(/src\/hub\.ts|ajvProvider/)?.[0]).toBeUndefined();
});

test("a command loads neither other commands nor other modules' operations", () => {
  const { root, run, loadedCode } = scene();
  run(['--json', '--root', root, 'list']);
  expect(loadedCode()).toContain('src/frontends/cli/commands/browse.ts');
  const others = /src\/frontends\/cli\/commands\/spec\.ts|src\/extensions\/\w+\/operations/;
  expect(loadedCode().match(others)?.[0]).toBeUndefined();
  expect(
    loadedCode().match(/assessments\/scoring|settings\/protocols|checks\/running/)?.[0],
  ).toBeUndefined();
});

test('a repository that git no longer accepts is refused, though Baton has used it', async () => {
  const project = newProject();
  await (await project.hub()).call('enqueue_task', { description: 'Anything' });
  project.write({ '.git/HEAD': '' });

  await expect(openHub({ root: project.root })).rejects.toMatchObject({ code: 'NO_WORKSPACE' });
});

test('a library call that must load its operation still starts before a later close', async () => {
  const hub = await openHub({ root: scene().root });
  const [listed] = await Promise.all([hub.call('list_plans', {}), hub.close()]);
  expect(listed.plans).toEqual([]);
  await expect(hub.call('list_plans', {})).rejects.toMatchObject({ code: 'CLOSED' });
});

test('a server whose files an upgrade has replaced says to restart it', async () => {
  const { root } = scene();
  const installed = join(root, 'installed');
  const dist = join(installed, 'dist');
  cpSync(join(BATON, '..'), dist, { recursive: true });
  for (const name of ['node_modules', 'package.json']) {
    symlinkSync(join(BATON, '../..', name), join(installed, name));
  }
  const server = await connectMcp({ cwd: root, program: join(dist, 'cli.cjs') });
  await server.call('list_tasks');

  // A chunk that has not changed keeps its name, and may need one that has.
  const replaced = readdirSync(dist).filter(
    (name) =>
      name.endsWith('.cjs') &&
      readFileSync(join(dist, name), 'utf8').includes('src/core/completion/refusal.ts'),
  );
  for (const name of replaced) rmSync(join(dist, name));
  for (const _time of ['first', 'second']) {
    await expect(server.call('complete_task', { task_id: 'A' })).rejects.toMatchObject({
      code: 'RESTART_NEEDED',
      message: expect.stringContaining('Restart it'),
    });
  }
});
