import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { type Benchmark, type Figure, median, race } from './benchmark.ts';
import { BATON } from './scratch.ts';
import { claimAndComplete, plainTasks, repositoryWith, startMcpServer } from './workloads.ts';

const ROUNDS = 21;

const HANDSHAKE = [
  {
    id: 1,
    method: 'initialize',
    params: {
      protocolVersion: '2025-11-25',
      capabilities: {},
      clientInfo: { name: 'bench', version: '1' },
    },
  },
  { method: 'notifications/initialized' },
  { id: 2, method: 'tools/list' },
];

function runNode(cwd: string, args: string[], input = ''): void {
  const { status, stderr } = spawnSync(process.execPath, args, { cwd, input, encoding: 'utf8' });
  if (status !== 0) throw new Error(`node ${args.join(' ')} failed: ${stderr}`);
}

async function timeToToolList(cwd: string): Promise<number> {
  const start = performance.now();
  const child = spawn(process.execPath, [BATON, 'mcp'], { cwd });
  for (const message of HANDSHAKE)
    child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  let output = '';
  while (!output.includes('"inputSchema"')) output += (await once(child.stdout, 'data'))[0];
  const elapsed = performance.now() - start;
  child.stdin.end();
  await once(child, 'close');
  return elapsed;
}

export const start: Benchmark = {
  name: 'start',
  async run() {
    const root = await repositoryWith(plainTasks(1000));
    const session = { session_id: 'bench', cwd: root };
    const toolEvent = {
      ...session,
      hook_event_name: 'PostToolUse',
      tool_name: 'Read',
      tool_input: { file_path: 'README.md' },
    };
    runNode(
      root,
      [BATON, 'hook', 'claude'],
      JSON.stringify({ ...session, hook_event_name: 'SessionStart', source: 'startup' }),
    );

    const toolLists: number[] = [];
    const times = await race(ROUNDS, {
      node: () => runNode(root, ['-e', '0']),
      list: () => runNode(root, [BATON, 'list']),
      hook: () => runNode(root, [BATON, 'hook', 'claude'], JSON.stringify(toolEvent)),
      mcp: async () => toolLists.push(await timeToToolList(root)),
    });
    const against = (measure: string, time: number, goal: number): Figure => ({
      measure: `${measure}, against \`node -e 0\``,
      result: `${(time / times.node).toFixed(1)}× (${time.toFixed(0)} ms, ${times.node.toFixed(0)} ms)`,
      goal: `≤ ${goal}×`,
      isMet: time / times.node <= goal,
    });
    return [
      against('MCP server, start to `tools/list`', median(toolLists), 5),
      against('`baton list`, 1,000 tasks', times.list, 4),
      against("A hook's tool event", times.hook, 2),
    ];
  },
};

export const footprint: Benchmark = {
  name: 'footprint',
  async run() {
    const root = await repositoryWith(plainTasks(10_000));
    const server = await startMcpServer(root);
    const worker = await startMcpServer(root, [
      process.execPath,
      BATON,
      'mcp',
      '--tools',
      'worker',
    ]);
    const tokens = async ({ client }: typeof server) =>
      Math.ceil(JSON.stringify((await client.listTools()).tools).length / 4);
    const [all, few] = [await tokens(server), await tokens(worker)];
    for (let round = 0; round < 100; round += 1) await claimAndComplete(server);
    await server.call('list_tasks', {});
    await server.call('get_status', {});
    const kibibytes = spawnSync('ps', ['-o', 'rss=', '-p', String(server.pid)]).stdout;
    const megabytes = (Number(kibibytes) * 1024) / 1e6;
    await Promise.all([server.client.close(), worker.client.close()]);
    return [
      {
        measure: 'MCP server memory at 10,000 tasks, after 100 of them',
        result: `${megabytes.toFixed(0)} MB`,
        goal: '≤ 100 MB',
        isMet: megabytes <= 100,
      },
      {
        measure: 'Tool list in tokens: `worker`, `all`',
        result: `${few}, ${all}`,
        goal: '≤ 1,700, ≤ 7,500',
        isMet: few <= 1700 && all <= 7500,
      },
    ];
  },
};
