import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { OutputReader } from '../../src/clients/headless.ts';
import { requireClient } from '../../src/clients/index.ts';
import { runHook, sessionsOf } from '../hooks/conversation.ts';
import { newProject } from '../support/project.ts';

const DATA = fileURLToPath(new URL('../../../shared/data/clients', import.meta.url));
const HAS_DATA = existsSync(DATA);
const FILES = (HAS_DATA ? readdirSync(DATA, { recursive: true }) : []).filter((path) =>
  path.includes('/'),
);

const named = (start: string) =>
  FILES.filter((path) => basename(path).startsWith(start)).map((path) => path.split('/'));
const read = (...path: string[]) => readFileSync(join(DATA, ...path), 'utf8');

const AFTER_TOOL = /PostToolUse|AfterTool|execute\.after|part\.updated/;
const START = /SessionStart|session\.(created|compacted)/;
const STOP = /\.(Stop|AfterAgent|session\.idle)\.json/;

test.skipIf(!HAS_DATA)('every file in ../shared/data/clients is one of the kinds below', () => {
  expect(['hook.', 'mcp-requests.', 'headless.'].flatMap(named)).toHaveLength(FILES.length);
});

test.each(named('hook.'))('%s %s', async (client, file) => {
  const project = newProject();
  const text = read(client, file).replaceAll('/repo', project.root);
  const [, key] = /"(?:session_id|sessionID)": ?"([^"]+)"/.exec(text) ?? [];
  const hub = await project.hub();
  await hub.call('enqueue_task', { description: 'Add a cart' });
  // The payload meets a conversation that holds a task.
  const start = {
    hook_event_name: 'SessionStart',
    hook: 'start',
    session_id: key,
    conversation: key,
  };
  await runHook(project, client, start);
  await hub.call('dequeue_task', { worker_id: 'one' });

  const reply = await runHook(project, client, text);
  await runHook(project, client, text);

  const hookSpecificOutput = {
    hookEventName: 'SessionStart',
    additionalContext: expect.stringContaining('Add a cart'),
  };
  if (START.test(file)) expect(reply).toEqual({ hookSpecificOutput });
  else if (STOP.test(file)) expect(reply).toMatchObject({ decision: 'block' });
  else expect(reply).toEqual({});
  const isUse = AFTER_TOOL.test(file);
  expect(await sessionsOf(hub)).toMatchObject([
    {
      state: file.includes('SessionEnd') ? 'abandoned' : 'open',
      handoff_stats: {
        tool_call_count: isUse ? 2 : 1,
        files_modified: isUse && file.includes('edit') ? 1 : 0,
      },
    },
  ]);

  if (!isUse) return;
  // The same again under another id is a retry, if the client let on that the first had failed.
  await runHook(
    project,
    client,
    text.replace(/("(?:tool_use_id|timestamp|callID)": ?")/, '$1again'),
  );
  const hasFailed = /error|exit3|denied/.test(file) && client !== 'codex';
  expect((await sessionsOf(hub))[0].handoff_stats.tool_retries).toBe(hasFailed ? 1 : 0);
});

test.each(named('mcp-requests.'))('%s %s', async (client, file) => {
  const messages = read(client, file)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const project = newProject();
  let server = project.startCli(['mcp'], { input: null });
  for (const message of messages) {
    if (message.params?.name === 'echo') message.params.name = 'get_status';
    // A client that falls back on the older handshake starts the server again.
    if (message.method === 'initialize') server = project.startCli(['mcp'], { input: null });
    server.child.stdin.write(`${JSON.stringify(message)}\n`);
    if (message.id === undefined || message.method === 'subscriptions/listen') continue;
    const replies = () =>
      server.output.stdout
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line));
    const answer = () => replies().find(({ id }) => id === message.id);
    await expect.poll(answer).toHaveProperty('result');
    expect(answer().result.isError ?? false).toBe(message.params?.name === 'fail');
  }
});

/** The recorded model used 100 tokens a request, and 140 with Claude's cache, to give 10. */
const RUNS = {
  'claude/headless.result.denied.json': [560, 40, ['mcp__toy__echo', 'mcp__toy__slow']],
  'claude/headless.result.json': [980, 70, []],
  'claude/headless.stream.jsonl': [1120, 80, ['Bash']],
  'codex/headless.stream.jsonl': [800, 80, []],
  'codex/headless.stream.unapproved.jsonl': [300, 30, ['mcp__toy__echo']],
  'gemini/headless.stream.jsonl': [800, 80, ['run_shell_command']],
  // Baton never asks for this format, so it reads no usage from it.
  'gemini/headless.result.json': [undefined, undefined, []],
  'opencode/headless.stream.jsonl': [700, 70, []],
};

test.each(named('headless.'))('%s %s', (client, file) => {
  const reader = new OutputReader(requireClient(client).headless);
  const text = read(client, file);
  reader.write(file.endsWith('.jsonl') ? text : JSON.stringify(JSON.parse(text)));
  const { usage, error, deniedTools } = reader.finish();
  expect(error).toBeNull();
  expect([usage?.inputTokens, usage?.outputTokens, deniedTools]).toEqual(RUNS[`${client}/${file}`]);
});

test.each(named('headless.stream.jsonl'))("%s's stream reads as a transcript", (client, file) => {
  const entries = [];
  const onEntry = (entry) => entries.push(entry);
  new OutputReader(requireClient(client).headless, { onEntry }).write(read(client, file));

  const command = entries.findIndex(({ title }) => title?.includes('echo boom'));
  expect(entries.slice(command, command + 2)).toMatchObject([
    { kind: 'tool' },
    // Gemini CLI calls a command that fails a success.
    { kind: 'result', text: expect.stringContaining('boom'), failed: client !== 'gemini' },
  ]);
  expect(entries.at(-1)).toMatchObject({
    kind: 'message',
    text: expect.stringContaining('All done.'),
  });
});
