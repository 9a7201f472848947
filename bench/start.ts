import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { againstNode, type Benchmark, median, race } from './benchmark.ts';
import { BATON, PLAIN_ENV } from './scratch.ts';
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

function runNode(cwd: string, args: string[]): void {
  const { status, stderr } = spawnSync(process.execPath, args, {
    cwd,
    env: PLAIN_ENV,
    encoding: 'utf8',
  });
  if (status !== 0) throw new Error(`node ${args.join(' ')} failed: ${stderr}`);
}

async function timeToToolList(cwd: string): Promise<number> {
  const start = performance.now();
  const child = spawn(process.execPath, [BATON, 'mcp'], { cwd, env: PLAIN_ENV });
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
    const toolLists: number[] = [];
    const times = await race(ROUNDS, {
      node: () => runNode(root, ['-e', '0']),
      list: () => runNode(root, [BATON, 'list']),
      mcp: async () => toolLists.push(await timeToToolList(root)),
    });
    return [
      againstNode('MCP server, start to `tools/list`', median(toolLists), times.node, 5),
      againstNode('`baton list`, 1,000 tasks', times.list, times.node, 4),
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
