import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { newProject, onEachDatabase } from '../support/project.ts';
import { HOUR, question, withInbox } from './questions.ts';

/** A webhook on loopback. `statusOf` is given the number of the request, and may take its time. */
async function receiver(statusOf = () => 200, headers = {}) {
  const received = [];
  const server = createServer(async (request, response) => {
    response.writeHead(await statusOf(received.push(await json(request))), headers).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { received, webhook: `http://127.0.0.1:${server.address().port}/secret-path` };
}

onEachDatabase('notifications', (database) => {
  async function setUp(notifications) {
    const opened = await withInbox({ database, settings: { notifications } });
    const latest = async () => (await opened.hub.call('list_notifications', {})).notifications[0];
    return { ...opened, latest };
  }

  test('a webhook gets Slack-compatible JSON, in which no agent can page a channel', async () => {
    const { received, webhook } = await receiver();
    const { ask } = await setUp({ webhook });
    await ask({ summary: 'Tell <!channel>?' });
    await expect
      .poll(() => received)
      .toMatchObject([
        {
          text: expect.stringMatching(
            /ESC-001.*Tell &lt;!channel&gt;\?[\s\S]*A: In the database \(recommended\)/,
          ),
          baton: { event: 'decision.raised', subject: 'ESC-001' },
        },
      ]);
  });

  test('a receiver that does not answer holds nothing up', async () => {
    let release: (status: number) => void;
    const { received, webhook } = await receiver(
      () =>
        new Promise((resolve) => {
          release = resolve;
        }),
    );
    const { ask, answer, latest } = await setUp({ webhook, timeout_seconds: 300 });
    const id = await ask();
    await expect.poll(() => received).toHaveLength(1);
    expect((await answer(id, 'A')).status).toBe('resolved');
    release(200);
    await expect.poll(latest).toMatchObject({ status: 'sent' });
  });

  test('a failure is retried under the same id, on the failed channel only, and then given up', async () => {
    const { received, webhook } = await receiver((number) => 500 + number);
    const { project, clock, ask, latest } = await setUp({ webhook, command: 'echo sent >> heard' });
    await ask();
    for (let attempts = 1; attempts <= 6; attempts += 1) {
      await expect
        .poll(latest)
        .toMatchObject({ attempts, last_error: `webhook: HTTP ${500 + attempts}` });
      clock.advance(2 * HOUR);
    }
    expect(await latest()).toMatchObject({ status: 'failed', next_attempt_at: null });
    expect(new Set(received.map(({ baton }) => baton.id)).size).toBe(1);
    expect(project.read('heard')).toBe('sent\n');
  });

  test('an L1 is announced when it rises, and a default when it applies', async () => {
    const { received, webhook } = await receiver();
    const { clock, ask, latest } = await setUp({ webhook });
    await ask({ level: 'L1', auto_resolution: { default_option: 'A' } });
    expect(await latest()).toBeUndefined();
    for (const hours of [1, 23]) {
      clock.advance(hours * HOUR);
      await expect.poll(latest).toMatchObject({ status: 'sent' });
    }
    expect(received.map(({ baton }) => baton.event)).toEqual([
      'decision.rose',
      'decision.resolved',
    ]);
  });
});

test('a command gets the question as text, also from a short-lived process', async () => {
  const command = 'printf %s "$BATON_TITLE" > title; cat > message.json';
  const project = newProject({ settings: { notifications: { command } } });
  const summary = 'Is $(echo this) "quoted"?';
  await project.cli(['call', 'create_escalation', JSON.stringify(question({ summary }))]);
  expect(project.read('title')).toBe(`ESC-001 (medium): ${summary}`);
  expect(JSON.parse(project.read('message.json')).subject).toBe('ESC-001');
});

test('`baton notify test` reports a failure without the URL, which is a secret', async () => {
  const { webhook } = await receiver(() => 404);
  const project = newProject({ settings: { notifications: { webhook_env: 'HOOK_URL' } } });
  const { code, stdout, stderr } = await project.cli(['notify', 'test'], {
    env: { HOOK_URL: webhook },
  });
  expect({ code, stdout }).toMatchObject({ code: 1, stdout: expect.stringContaining('HTTP 404') });
  expect(stdout + stderr).not.toContain('secret-path');
});

test.each([
  ['7200', 2],
  ['999999999', 24],
  ['Fri, 01 Jan 2100 00:00:00 GMT', 24],
  ['soon', 5 / 3600],
])('a Retry-After of %s puts the next attempt off', async (asked, hours) => {
  const { webhook } = await receiver(() => 429, { 'Retry-After': asked });
  const { hub, clock, ask } = await withInbox({ settings: { notifications: { webhook } } });
  await ask();
  await expect
    .poll(async () => (await hub.call('list_notifications', {})).notifications[0])
    .toMatchObject({
      last_error: 'webhook: HTTP 429',
      next_attempt_at: new Date(clock.now() + Math.round(hours * HOUR)).toISOString(),
    });
});

test('a password is masked even where its text is shortened', async () => {
  const { received, webhook } = await receiver();
  const { ask } = await withInbox({ settings: { notifications: { webhook } } });
  const description = `${'y'.repeat(167)} postgres://app:SuperSecretPw123@db.example.test`;
  await ask({
    options: [
      { option: 'A', description, recommendation: true },
      { option: 'B', description: 'Neither' },
    ],
  });
  await expect.poll(() => received).toHaveLength(1);
  expect(received[0].text).toContain('postgres://app:[masked]');
  expect(JSON.stringify(received)).not.toContain('SuperSecret');
});
