import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { DAY } from '../../src/kernel/clock.ts';
import { transcriptsOf } from '../runner/transcripts.ts';
import { newProject, refusal } from '../support/project.ts';
import { recorded } from './recorded.ts';

const TOKEN = `ghp_${'a1B2'.repeat(9)}`;
const KEY_LINE = 'MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7';

async function withTask() {
  const project = newProject();
  const { call } = await project.hub();
  await call('enqueue_task', { task_id: 'a', description: 'Do a' });
  return { project, call };
}

/** Prints each piece in a flush of its own. */
function printing(pieces: Iterable<string>) {
  return ({ transcript }) => {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    for (const text of pieces) {
      transcript.add({ kind: 'output', text });
      vi.runAllTimers();
    }
    vi.useRealTimers();
  };
}

async function textSeenBy(call) {
  const [{ entries }] = await transcriptsOf(call, 'a');
  return entries.map(({ text }) => text).join('');
}

test('output is plain text, and credentials are masked for all but an admin, wherever it was split', async () => {
  const { project, call } = await withTask();
  const pieces = [
    '\x1b]0;title\x07\x1b[2J<b>one</b>\r',
    `\ntoken ${TOKEN.slice(0, 12)}`,
    `${TOKEN.slice(12)}\n-----BEGIN RSA PRIVATE KEY-----\n`,
    `${KEY_LINE}\n`,
    `${KEY_LINE}\n-----END RSA PRIVATE KEY-----\n`,
    'no line end\0',
  ];
  await recorded(project, printing(pieces), { task_id: 'a' });

  const whole = await textSeenBy(call);
  expect(whole).toContain(`<b>one</b>\ntoken ${TOKEN}\n`);
  expect(whole).not.toMatch(/[^\P{Control}\n]/u);
  for (const role of ['viewer', 'agent']) {
    expect(await textSeenBy((await project.hub({ role })).call)).toMatch(
      /^<b>one<\/b>\ntoken (\[masked\]\n?)+no line end\n$/,
    );
  }
});

test('of a long transcript the start and the end are kept, and a reader may ask for the end alone', async () => {
  const { project, call } = await withTask();
  const lines = Array.from({ length: 1200 }, (_, index) => `${index} ${'word '.repeat(2000)}\n`);
  const launch_id = await recorded(project, printing(lines), { task_id: 'a' });

  const folder = project.path(`.git/baton/transcripts/${launch_id}`);
  const bytes = readdirSync(folder).reduce(
    (sum, name) => sum + statSync(join(folder, name)).size,
    0,
  );
  expect(bytes).toBeLessThan(9 * 2 ** 20);
  const numbers = (await textSeenBy(call)).match(/^\d+/gm).map(Number);
  expect([numbers[0], numbers.at(-1), numbers.includes(300)]).toEqual([0, 1199, false]);
  const recent = await call('get_transcript', { launch_id, recent: true });
  expect(recent.skipped).toBe(true);
  expect(Number.parseInt(recent.entries[0].text, 10)).toBeGreaterThan(1150);
});

test('a burst keeps its end, and says how much it lost', async () => {
  const { project, call } = await withTask();
  const burst = ({ transcript }) => {
    for (let index = 0; index < 5000; index += 1) {
      transcript.add({ kind: 'output', text: `${'word '.repeat(200)}${index}\n` });
    }
  };
  await recorded(project, burst, { task_id: 'a' });

  const text = await textSeenBy(call);
  expect(text).toMatch(/^About [\d,]+ characters came too fast to keep.*4999\n$/s);
  expect(text.length).toBeLessThan(300_000);
});

test('output is deleted after two weeks, and the record of its launch stays', async () => {
  const { project, call } = await withTask();
  project.write({ '.git/baton/raw.log': 'raw' });
  const launch_id = await recorded(project, printing(['old\n']), { task_id: 'a' });
  const after = (days: number) => ({ clock: () => Date.now() + days * DAY });

  await recorded(project, () => {}, after(13));
  expect(await textSeenBy(call)).toBe('old\n');
  await recorded(project, () => {}, after(15));

  expect(await call('get_transcript', { launch_id })).toMatchObject({
    launch: { state: 'ended' },
    unavailable: expect.stringContaining('deleted'),
  });
  expect(project.exists('.git/baton/raw.log')).toBe(false);
  expect(project.exists(`.git/baton/transcripts/${launch_id}`)).toBe(false);
});

test('another clone on the same queue sees the launch and its last activity, and where the rest is', async () => {
  const { project } = await withTask();
  const activity = `Bash curl -u ${TOKEN}`;
  const launch_id = await recorded(project, (recording) => Object.assign(recording, { activity }));
  const other = newProject();
  await (await project.hub()).call('create_backup', { path: project.path('dump.jsonl.gz') });
  const { call } = await other.hub();
  await call('restore_backup', { path: project.path('dump.jsonl.gz') });

  expect(await call('get_transcript', { launch_id })).toMatchObject({
    launch: { activity: 'Bash curl -u [masked]' },
    entries: [],
    unavailable: expect.stringContaining("in the runner's clone"),
  });
});

test("a planner's transcript is for a person alone, as it may hold hidden tests", async () => {
  const { project, call } = await withTask();
  const launch_id = await recorded(project, printing(['hidden\n']), { role: 'planner' });
  const agent = await project.hub({ role: 'agent' });

  expect((await call('get_transcript', { launch_id })).entries).toHaveLength(1);
  expect(await refusal(agent.call('get_transcript', { launch_id }))).toMatchObject({
    code: 'HIDDEN_TESTS',
  });
});
