import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { onEachDatabase } from '../support/project.ts';
import { ALL_CLIENTS, newUser } from './user.ts';

async function examine(user, ...flags: string[]) {
  const { code, json } = await user.baton('doctor', '--json', ...flags);
  const troubles = json.findings.filter(({ status }) => status !== 'ok');
  const bySubject = (findings) => Object.fromEntries(findings.map((one) => [one.subject, one]));
  return { code, found: bySubject(json.findings), troubles: bySubject(troubles) };
}

const failure = (detail: RegExp, remedy: RegExp, status = 'failed') => ({
  status,
  detail: expect.stringMatching(detail),
  remedy: expect.stringMatching(remedy),
});

onEachDatabase('baton doctor', (database) => {
  test('finds nothing wrong after init, and leaves no trace', async () => {
    const user = newUser({ database, settings: { checks: { test: 'exit 0' } } });
    await user.baton('init', ...ALL_CLIENTS);
    const status = user.git('status', '--short');

    const { code, found, troubles } = await examine(user);

    expect({ code, troubles }).toEqual({ code: 0, troubles: {} });
    expect(found['Cursor server'].detail).toMatch(/answered a call, and has \d+ tools/);
    expect(Object.keys(found)).toEqual(
      expect.arrayContaining(['database', 'opencode hooks', 'check test']),
    );
    expect(user.git('status', '--short')).toBe(status);
    expect((await (await user.hub()).call('list_sessions', {})).total).toBe(0);
  });
});

test('each fault is found beside the others, with its remedy', async () => {
  const checks = { red: 'echo 2 tests failed; exit 1', absent: 'no-such-program' };
  const user = newUser({ settings: { checks } });
  await user.baton('init', ...ALL_CLIENTS);
  const server = (baton) => JSON.stringify({ mcpServers: { baton } });
  user.write({
    '.mcp.json': server({ command: 'baton', args: ['mcp', '--no-such-flag'] }),
    '.cursor/mcp.json': server({ command: 'baton', args: ['mcp'], env: { BATON_ROOT: user.home } }),
    '.gemini/settings.json': server({
      command: 'baton',
      args: ['mcp'],
      env: { BATON_DB: `${user.home}/other.db` },
    }),
    '.vscode/mcp.json': '{\n"servers": {"baton" }',
    'GEMINI.md': 'Rewritten\n',
  });

  const { code, troubles } = await examine(user);

  expect(code).toBe(1);
  expect(troubles).toMatchObject({
    'Claude Code server': failure(/did not answer.*no-such-flag/, /baton init --command/),
    'Cursor server': failure(/starts, but a call fails/, /env/),
    'Copilot server': failure(/line 2/, /Mend the file/),
    'Gemini CLI server': failure(/BATON_DB/, /hooks/, 'warning'),
    'Gemini CLI hooks': failure(/no hook for SessionStart/, /--clients gemini/),
    'Gemini CLI instructions': failure(/GEMINI\.md/, /--clients gemini/, 'warning'),
    'check red': failure(/exited with 1. 2 tests failed/, /Make it pass/),
    'check absent': failure(/127/, /Install/),
  });
  expect(troubles).not.toHaveProperty('Codex server');
});

test('a baton that clients cannot find fails the server and the hooks', async () => {
  const user = newUser({ hasBaton: false });
  await user.baton('init', '--clients', 'codex');
  expect((await examine(user)).troubles).toMatchObject({
    'Codex server': failure(/baton was not found/, /PATH/),
    'Codex hooks': failure(/did not answer/, /PATH/),
  });
});

test('a clone lacks the merge driver until init has run in it', async () => {
  const user = newUser({ settings: { checks: { test: 'exit 0' } } });
  const config = user.read('.git/config');
  await user.baton('init', '--clients', 'codex');
  user.write({ '.git/config': config });
  const { troubles } = await examine(user, '--skip-checks');
  expect(Object.values(troubles)).toMatchObject([
    { subject: expect.stringMatching(/merge/i), remedy: expect.stringContaining('baton init') },
  ]);
});

test('a damaged database is reported and kept, and so is the hook that met it', async () => {
  const user = newUser();
  const rubbish = 'This is no database. '.repeat(500);
  user.write({ '.git/baton/hub.db': rubbish });
  const input = JSON.stringify({ hook_event_name: 'SessionStart', session_id: 'one' });
  const start = () => user.cli(['hook', 'codex'], { input });
  expect(await start()).toMatchObject({ code: 0, stdout: '{}\n' });

  expect((await examine(user)).troubles).toMatchObject({
    database: failure(/hub\.db/, /restore/),
    hooks: failure(/hub\.db/, /Mend/, 'warning'),
  });
  expect(user.read('.git/baton/hub.db')).toBe(rubbish);

  rmSync(user.path('.git/baton/hub.db'));
  await start();
  expect((await examine(user)).troubles).not.toHaveProperty('hooks');
});

test('settings that do not parse are named, by doctor and by init', async () => {
  const user = newUser({ files: { 'baton.yaml': 'checks:\n  test: [\n' } });
  expect((await examine(user)).troubles.settings).toMatchObject(
    failure(/baton\.yaml.*line/, /Mend/),
  );
  const { code, stdout, stderr } = await user.baton('init');
  expect(code).not.toBe(0);
  expect(stdout + stderr).toMatch(/baton\.yaml.*line/);
});
