import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { connectMcp } from '../support/processes.ts';
import { newProject, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';
import { scratchFolder } from '../support/repository.ts';

function* schemasIn(schema) {
  yield schema;
  for (const child of [...Object.values(schema.properties ?? {}), schema.items ?? []].flat()) {
    yield* schemasIn(child);
  }
}

describe('the advertised tools', () => {
  test.each([
    ['worker', 1700],
    ['all', 7500],
  ])(
    'the %s set fits in %i tokens, in the schema dialect that every client reads',
    async (set, budget) => {
      const { client } = await newProject().mcp({ args: ['--tools', set] });
      const { tools } = await client.listTools();

      expect(JSON.stringify(tools).length / 4).toBeLessThanOrEqual(budget);
      expect(tools.length).toBeLessThan(40);
      expect(tools.find(({ name }) => name === 'get_task').annotations).toEqual({
        readOnlyHint: true,
      });
      expect(tools.some(({ name }) => name === 'list_tasks')).toBe(set === 'all');
      for (const schema of tools.flatMap(({ inputSchema }) => [...schemasIn(inputSchema)])) {
        expect(schema.type).toBeTypeOf('string');
        expect(schema.type === 'array').toBe('items' in schema);
        const keywords = ['type', 'description', 'enum', 'items', 'properties', 'required'];
        expect(keywords).toEqual(expect.arrayContaining(Object.keys(schema)));
      }
    },
  );
});

/** Talks to the server line by line, as a client that is not built on the SDK would. */
function rawSession(project) {
  const { child, output, finished } = project.startCli(['mcp'], { input: null });
  const messages = () =>
    output.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  let lastId = 0;
  return {
    messages,
    async request(method, params) {
      lastId += 1;
      const id = lastId;
      child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`);
      await expect.poll(() => messages().some((message) => message.id === id)).toBe(true);
      return messages().find((message) => message.id === id).result;
    },
    end() {
      child.stdin.end();
      return finished;
    },
  };
}

const CLIENT = { name: 'raw', version: '1' };

test.each(['2024-11-05', '2025-11-25', '2026-07-28'])(
  'revision %s gets the work loop, and nothing but JSON-RPC on stdout',
  async (protocolVersion) => {
    const project = newProject({ settings: { checks: { test: 'echo noise; echo more >&2' } } });
    project.write({ 'baton.yaml': 'checks: {}\n' });
    const session = rawSession(project);
    const isModern = protocolVersion === '2026-07-28';
    const envelope = isModern && {
      _meta: {
        'io.modelcontextprotocol/protocolVersion': protocolVersion,
        'io.modelcontextprotocol/clientInfo': CLIENT,
        'io.modelcontextprotocol/clientCapabilities': {},
      },
    };
    const greeting = isModern
      ? await session.request('server/discover', envelope)
      : await session.request('initialize', {
          protocolVersion,
          capabilities: {},
          clientInfo: CLIENT,
        });
    const call = async (name, input) => {
      const result = await session.request('tools/call', { name, arguments: input, ...envelope });
      expect(result.structuredContent).toBeUndefined();
      return JSON.parse(result.content[0].text);
    };

    expect(greeting.instructions).toContain('dequeue_task');
    const queue = queueOf({ call });
    await queue.add('A');
    await queue.take();
    expect((await queue.finish('A')).evidence).toBe('verified');
    expect((await call('get_status', {})).warnings).toEqual([
      expect.stringContaining('not in force'),
    ]);
    expect((await session.end()).code).toBe(0);
    expect(session.messages().every(({ jsonrpc }) => jsonrpc === '2.0')).toBe(true);
  },
);

test('outside a repository the handshake works, tools say how to name a root, and nothing is made', async () => {
  const folder = scratchFolder();
  const agent = await connectMcp({ cwd: folder });
  expect(await refusal(agent.call('get_status'))).toMatchObject({
    code: 'NO_WORKSPACE',
    message: expect.stringContaining('--root'),
  });
  expect((await refusal(agent.call('get_stats'))).message).toContain('Did you mean "get_status"?');
  expect(readdirSync(folder)).toEqual([]);
});

test('with 2,000 long tasks and a huge log, replies stay short, count truly and lead to the rest', async () => {
  const project = newProject();
  const description = '"長い"\n'.repeat(700);
  const tasks = Array.from({ length: 2000 }, (_, index) => ({
    id: `t${index}`,
    title: `Task ${index}`,
    description,
  }));
  const hub = await project.hub();
  project.write({ 'plan.json': JSON.stringify({ title: 'Big', tasks }) });
  await hub.call('import_plan', { path: project.path('plan.json') });
  const message = 'x'.repeat(1_000_000);
  await hub.call('log_progress', { task_id: 'TASK-001', message });
  await hub.call('edit_task', { task_id: 'TASK-001', description: description.repeat(20) });

  const agent = await project.mcp();
  const short = async (name, input) => {
    const reply = await agent.call(name, input);
    expect(JSON.stringify(reply).length).toBeLessThan(10_000);
    return reply;
  };
  expect(await short('get_status', {})).toMatchObject({ total: 2000, ready: 2000 });
  const page = await short('list_tasks', { limit: 1000 });
  const following = await short('list_tasks', { cursor: page.next_cursor });
  expect(page.total).toBe(2000);
  expect(following.tasks[0].title).toBe(`Task ${page.tasks.length}`);
  expect((await short('get_task', { task_id: 'TASK-001' })).more).toMatch(
    /description.*progress|progress.*description/,
  );
  expect((await short('dequeue_task', { worker_id: 'w' })).brief).toContain('Left out');

  let whole = '';
  for (let offset = 0; offset !== null; ) {
    const part = await short('get_task', { task_id: 'TASK-001', part: 'description', offset });
    whole += part.text;
    offset = part.next_offset;
  }
  expect(whole).toBe(description.repeat(20).trim());
});
