import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { DAY } from '../../src/kernel/clock.ts';
import { manualClock, newProject, onEachDatabase, refusal } from '../support/project.ts';
import { apiOf, newToken, serve } from '../support/server.ts';

onEachDatabase('tokens', (database) => {
  test('revoking one ends it at once on every server', async () => {
    const project = newProject({ database });
    const servers = [await serve(project), await serve(project)];
    const token = await newToken(servers[0].hub, { name: 'build-box' });
    const callers = servers.map(({ url }) => apiOf(url, token));
    for (const { call } of callers) {
      expect(await call('get_caller')).toMatchObject({ name: 'build-box', role: 'agent' });
    }

    await servers[0].as('admin').call('revoke_token', { token: 'build-box' });

    for (const { call } of callers) {
      expect(await refusal(call('get_caller'))).toMatchObject({ status: 401, reason: 'revoked' });
    }
  });

  test('one expires when it is due, and its last use is on record', async () => {
    const clock = manualClock();
    const { url, hub } = await serve(newProject({ database }), { clock: clock.now });
    const { call } = apiOf(url, await newToken(hub, { name: 'guest', expires_in_days: 2 }));
    clock.advance(DAY);
    await call('get_status');

    clock.advance(DAY);

    expect(await refusal(call('get_status'))).toMatchObject({ status: 401, reason: 'expired' });
    const guestIn = ({ tokens }) => tokens.find(({ name }) => name === 'guest');
    expect(guestIn(await hub.call('list_tokens', {}))).toBeUndefined();
    expect(guestIn(await hub.call('list_tokens', { all: true }))).toMatchObject({
      state: 'expired',
      last_used_at: '2030-01-02T00:00:00.000Z',
    });
  });

  test('a name that two have revokes neither, and a leaked secret revokes its own', async () => {
    const hub = await newProject({ database }).hub();
    const leaked = await newToken(hub, { name: 'ci' });
    await newToken(hub, { name: 'ci' });

    const ambiguous = await refusal(hub.call('revoke_token', { token: 'ci' }));
    expect(ambiguous.message).toContain('TOKEN-001, TOKEN-002');

    expect((await hub.call('revoke_token', { token: leaked })).token_id).toBe('TOKEN-001');
    expect((await hub.call('list_tokens', {})).tokens).toMatchObject([{ token_id: 'TOKEN-002' }]);
  });
});

test('`baton token` makes, lists and revokes, and no secret is kept', async () => {
  const project = newProject();
  const made = await project.cli(['token', 'create', 'wall', '--role', 'viewer']);
  expect(made.stdout).toMatch(/^baton_[0-9a-f]{48}\n$/);
  const secret = made.stdout.trim();

  const { stdout: listed } = await project.cli(['token', 'list']);
  expect(listed).toMatch(/TOKEN-001 +wall +viewer +active/);
  const files = readdirSync(project.path('.git/baton'), { withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ name }) => readFileSync(project.path(`.git/baton/${name}`), 'latin1'));
  expect(files.join()).toContain('TOKEN-001');
  expect(listed + files.join()).not.toContain(secret.slice(6));

  expect((await project.cli(['token', 'revoke', 'wall'])).stdout).toContain('Revoked TOKEN-001');
  const unknown = await project.cli(['token', 'revoke', 'wal']);
  expect(unknown.code).not.toBe(0);
  expect(unknown.stderr).toContain('baton token list');
});
