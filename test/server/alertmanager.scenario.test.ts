import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { MINUTE } from '../../src/kernel/clock.ts';
import { freePort } from '../support/postgres.ts';
import { manualClock, newProject } from '../support/project.ts';
import { checkout, scratchFolder } from '../support/repository.ts';
import { send, serve } from '../support/server.ts';
import { findProgram, startService } from '../support/services.ts';

const ALERTMANAGER = findProgram('prometheus-alertmanager');

async function monitored(clock = manualClock()) {
  const rollback = { command: 'echo "$BATON_TO_VERSION" > deployed' };
  const project = newProject({ settings: { rollback } });
  const { url, tokens, hub } = await serve(project, { clock: clock.now });
  await hub.call('report_health', { version: 'v1', error_rate_percent: 0.1 });
  const post = (body, token = tokens.agent) => send(`${url}/hooks/alertmanager`, { token, body });
  const notify = (alerts, token?) => {
    clock.advance(MINUTE);
    return post({ version: '4', receiver: 'baton', truncatedAlerts: 0, alerts }, token);
  };
  return { project, url, tokens, hub, post, notify };
}

const alert = (annotations, { status = 'firing', ...labels } = {}) => ({
  status,
  labels: { alertname: 'Trouble', version: 'v2', severity: 'page', ...labels },
  annotations,
  startsAt: '2030-01-01T00:00:00.123456789Z',
  endsAt: '0001-01-01T00:00:00Z',
});

test('an error rate that keeps firing for five minutes rolls the version back', async () => {
  const { project, notify } = await monitored();
  const errors = [alert({ error_rate_percent: '7.25' })];
  for (let minute = 0; minute < 5; minute += 1) {
    expect((await notify(errors)).json.reports).toMatchObject([{ healthy: false, status: null }]);
  }

  const { json } = await notify(errors);

  expect(json.reports).toMatchObject([{ triggers: ['error_rate'], status: 'completed' }]);
  expect(project.read('deployed')).toBe('v1\n');
});

test('a label raises a trigger, once however often it is repeated', async () => {
  const { hub, notify } = await monitored();
  const bug = [alert({ summary: 'Checkout is down' }, { p0_bug: 'true' })];

  await notify(bug);
  await notify(bug);

  expect((await hub.call('list_rollbacks', {})).rollbacks).toMatchObject([
    { status: 'awaiting_approval', trigger: expect.stringContaining('Checkout is down') },
  ]);
});

test('a resolved alert reports nothing, whatever it still says', async () => {
  const { hub, notify } = await monitored();

  const answer = await notify([alert({}, { status: 'resolved', data_corruption: 'true' })]);

  expect([answer.status, answer.json.reports]).toEqual([200, []]);
  expect((await hub.call('list_rollbacks', {})).total).toBe(0);
});

test('an unusable alert is named, and fails the call only if no other is usable', async () => {
  const { notify, post } = await monitored();
  const unusable = [
    alert({ error_rate_percent: 'NaN' }, { alertname: 'NoReading' }),
    alert({ error_rate_percent: '9' }, { alertname: 'NoVersion', version: undefined }),
  ];

  const mixed = await notify([...unusable, alert({ error_rate_percent: '9%' })]);
  const useless = await notify(unusable);

  expect(mixed.json).toMatchObject({
    reports: [{ version: 'v2' }],
    ignored: [
      { alert: 'NoReading', reason: expect.stringContaining('error_rate_percent') },
      { alert: 'NoVersion', reason: expect.stringContaining('version') },
    ],
  });
  expect([useless.status, useless.json.error.code]).toEqual([400, 'UNUSABLE_ALERT']);
  expect((await post({ text: 'hello' })).json.error.message).toContain("not Alertmanager's");
});

test("a viewer's alert is refused", async () => {
  const { tokens, notify } = await monitored();

  expect((await notify([alert({ data_corruption: 'true' })], tokens.viewer)).status).toBe(403);
});

test.skipIf(!ALERTMANAGER)(
  'the documented set-up rolls back, with a real Alertmanager',
  async () => {
    // A second of Alertmanager's is a minute of Baton's.
    const started = Date.now();
    const { project, url, tokens } = await monitored({
      now: () => started + (Date.now() - started) * 60,
    });
    const page = readFileSync('docs/many-machines.md', 'utf8');
    const documented = /```yaml\n(route:[^`]*)```/.exec(page)[1];
    const settings = parse(documented.replace(/(?<=_interval: \d+)m/g, 's'));
    const folder = checkout(scratchFolder());
    const [webhook] = settings.receivers[0].webhook_configs;
    settings.route.group_wait = '0s';
    webhook.url = url + new URL(webhook.url).pathname;
    webhook.http_config.authorization.credentials_file = folder.path('token');
    folder.write({ 'settings.yml': stringify(settings), token: tokens.agent });
    const port = await freePort();
    const args = [
      `--config.file=${folder.path('settings.yml')}`,
      `--storage.path=${folder.path('data')}`,
      `--web.listen-address=127.0.0.1:${port}`,
      '--cluster.listen-address=',
    ];
    await startService(ALERTMANAGER, args, port);

    const { labels, annotations } = alert({ error_rate_percent: '7.25' });
    const accepted = await send(`http://127.0.0.1:${port}/api/v2/alerts`, {
      headers: { 'Content-Type': 'application/json' },
      body: [{ labels, annotations }],
    });

    expect(accepted.status).toBe(200);
    await expect.poll(() => project.read('deployed')).toBe('v1\n');
  },
);
