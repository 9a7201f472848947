import { expect, test } from 'vitest';
import { newProject } from '../support/project.ts';
import { finishes, scriptedRun } from './scripted-run.ts';
import { says, withStandIns } from './stand-ins.ts';

const PRICE = { input: 2, cached_input: 0.2, output: 10 };
const MILLION = 1_000_000;

// Each is 2M tokens of input, half of them cached, and 100k of output: $2.00 + $0.20 + $1.00.
const CODEX_USAGE = {
  input_tokens: 2 * MILLION,
  cached_input_tokens: MILLION,
  output_tokens: 100_000,
};
const CLAUDE_REPLY = {
  id: 'reply',
  model: 'large-2',
  usage: { input_tokens: MILLION, cache_read_input_tokens: MILLION, output_tokens: 1 },
};
const GEMINI_REPLY = {
  id: 'reply',
  tokens: { input: 2 * MILLION, cached: MILLION, output: 30_000, thoughts: 70_000 },
};
const GEMINI_STATS = {
  total_tokens: 2_100_000,
  input_tokens: 2 * MILLION,
  cached: MILLION,
  output_tokens: 30_000,
  models: { small: { total_tokens: 100 }, 'large-2': { total_tokens: 2_099_900 } },
};

const keeps = (folder: string, name: string, ...entries: object[]) =>
  `mkdir -p "$HOME/${folder}"; ${says(...entries)} > "$HOME/${folder}/${name}"`;

/** What each client has printed, or has written to its own files, in the middle of its work. */
const AT_WORK = {
  claude: says(
    { type: 'stream_event', event: { type: 'message_start', message: CLAUDE_REPLY } },
    { type: 'assistant', message: CLAUDE_REPLY },
    { type: 'stream_event', event: { type: 'message_delta', usage: { output_tokens: 100_000 } } },
    { type: 'assistant', message: CLAUDE_REPLY },
  ),
  codex: `${says({ type: 'thread.started', thread_id: 'abc' })}
    ${keeps('.codex/sessions/2030/01/02', 'rollout-abc.jsonl', { payload: { info: { total_token_usage: CODEX_USAGE } } })}`,
  gemini: `${says({ type: 'init', session_id: '12345678-abcd' })}
    ${keeps('.gemini/tmp/a/chats', 'session-12345678.jsonl', GEMINI_REPLY, GEMINI_REPLY)}`,
};

test("cached input and Gemini's thinking are priced as such, by the model that the client names", async () => {
  const settings = { cost: { prices: { codex: PRICE, large: PRICE } } };
  const project = await scriptedRun({ settings, tasks: { a: '', b: '' } });
  const standIns = withStandIns({
    codex: `touch c.txt; ${says({ type: 'turn.completed', usage: CODEX_USAGE })}`,
    gemini: `touch g.txt; ${says({ type: 'result', status: 'success', stats: GEMINI_STATS })}`,
  });

  await finishes(project.cli(['run', '--agent', 'codex,gemini'], standIns));

  expect((await project.call('get_cost', { by: 'model' })).groups).toMatchObject([
    { id: 'codex', cost_usd: 3.2 },
    { id: 'large-2', cost_usd: 3.2 },
  ]);
});

test('what launches had spent when they timed out counts, and stops the run at its budget', async () => {
  const settings = { cost: { prices: { default: PRICE } } };
  const project = await scriptedRun({ settings, tasks: { a: '', b: '', c: '' } });
  const hanging = Object.entries(AT_WORK).map(([name, script]) => [name, `${script}; sleep 600`]);

  const args = [
    'run',
    '--agent',
    'claude,codex,gemini',
    '--timeout',
    '4',
    '--budget',
    '3',
    '--json',
  ];
  const { json } = await project.cli(args, withStandIns(Object.fromEntries(hanging)));

  expect(json.spending).toMatchObject({ runs: 3, cost_usd: 9.6, output_tokens: 300_000 });
  expect(json.remaining.tasks.map(({ reason }) => reason)).toEqual(
    Array(3).fill('was not started: the budget is spent'),
  );
});

test('usage is stored as it streams, so it outlives a runner that is killed', async () => {
  const settings = { cost: { prices: { default: PRICE } } };
  const project = await scriptedRun({ settings, tasks: { a: '' } });
  const standIns = withStandIns({ claude: `${AT_WORK.claude}; sleep 600` });
  const spent = async () => (await project.call('get_cost', {})).spent.cost_usd;

  const { child, finished } = project.startCli(['run', '--agent', 'claude'], standIns);
  await expect.poll(spent).toBe(3.2);
  child.kill('SIGKILL');
  await finished;

  expect(await spent()).toBe(3.2);
});

test("so is a planner's, whose launch is then shown to have died", async () => {
  const project = await scriptedRun({ settings: { cost: { prices: { default: PRICE } } } });
  const standIns = withStandIns({ claude: `${AT_WORK.claude}; sleep 600` });
  const spent = async () => (await project.call('get_cost', {})).spent.cost_usd;

  const { child, finished } = project.startCli(
    ['run', '--agent', 'claude', '--goal', 'A shop'],
    standIns,
  );
  await expect.poll(spent).toBe(3.2);
  child.kill('SIGKILL');
  await finished;

  expect(await spent()).toBe(3.2);
  expect((await project.call('list_launches', {})).launches).toMatchObject([
    { role: 'planner', state: 'died' },
  ]);
});

test('usage that is sent with a refused completion counts, once', async () => {
  const project = newProject({ settings: { checks: { test: 'test -e done' } } });
  const hub = await project.hub();
  const { task_id } = await hub.call('enqueue_task', { description: 'Finish' });
  await hub.call('dequeue_task', { worker_id: 'me' });
  const complete = (cost_usd: number) =>
    hub.call('complete_task', { task_id, worker_id: 'me', usage: { cost_usd } });

  await expect(complete(1)).rejects.toMatchObject({ code: 'VERIFICATION_FAILED' });
  expect((await hub.call('get_cost', {})).spent.cost_usd).toBe(1);
  project.write({ done: '' });
  await complete(1.5);
  expect((await hub.call('get_cost', {})).spent.cost_usd).toBe(1.5);
});
