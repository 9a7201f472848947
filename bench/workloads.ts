import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { createTasks, type TaskDraft } from '../src/core/tasks/create.ts';
import type { Tx } from '../src/engine/context.ts';
import { connect } from '../src/hub.ts';
import type { Hub } from '../src/index.ts';
import { BATON, scratchRepository } from './scratch.ts';

const PASSED = { all_passed: true };

export function plainTasks(count: number, fields: Partial<TaskDraft> = {}): TaskDraft[] {
  return Array.from({ length: count }, (_, index) => ({ description: `Task ${index}`, ...fields }));
}

/** Writes to a repository's database directly, to set the scene faster than any front end could. */
export async function seed(root: string, work: (tx: Tx) => Promise<unknown>, database?: string) {
  const { connection, close } = await connect({ root, database, role: 'admin', actor: 'bench' });
  await connection.withContext((ctx) => ctx.write(work));
  await close();
}

export async function repositoryWith(drafts: TaskDraft[], database?: string): Promise<string> {
  const root = scratchRepository();
  await seed(root, (tx) => createTasks(tx, drafts), database);
  return root;
}

/** Claims one task and completes it. False if there was none. */
export async function workOne(hub: Hub, worker_id: string): Promise<boolean> {
  const { task_id } = await hub.call('dequeue_task', { worker_id });
  if (task_id !== null) await hub.call('complete_task', { task_id, verification: PASSED });
  return task_id !== null;
}

export interface McpServer {
  client: Client;
  pid: number;
  /** The text of a tool's result. Throws if it is an error. */
  call(name: string, input: Record<string, unknown>): Promise<string>;
}

export async function startMcpServer(
  cwd: string,
  [command, ...args]: [string, ...string[]] = [process.execPath, BATON, 'mcp'],
): Promise<McpServer> {
  const transport = new StdioClientTransport({ command, args, cwd, stderr: 'ignore' });
  const client = new Client({ name: 'bench', version: '1.0.0' });
  await client.connect(transport);
  return {
    client,
    pid: transport.pid ?? 0,
    async call(name, input) {
      const { content, isError } = await client.callTool(
        { name, arguments: input },
        { timeout: 600_000 },
      );
      const text = content[0]?.type === 'text' ? content[0].text : '';
      if (isError) throw new Error(`${name} failed: ${text}`);
      return text;
    },
  };
}

export async function claimAndComplete(server: McpServer, edit = () => {}): Promise<void> {
  const { task_id } = JSON.parse(await server.call('dequeue_task', { worker_id: 'bench' }));
  edit();
  await server.call('complete_task', { task_id, verification: PASSED });
}
