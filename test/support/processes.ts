import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { onTestFinished } from 'vitest';

/** The built command. */
export const BATON = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));

/** Starts `baton`, for a test that talks to it or kills it. It is killed when the test ends. */
export function startCli(args: string[], { cwd, env = {}, input = '' }) {
  const child = spawn(process.execPath, [BATON, ...args], { cwd, env: { ...process.env, ...env } });
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].setEncoding('utf8').on('data', (chunk) => {
      output[stream] += chunk;
    });
  }
  child.stdin.on('error', () => {});
  if (input !== null) child.stdin.end(input);
  const finished = once(child, 'close').then(([code]) => ({
    code,
    ...output,
    get json() {
      return JSON.parse(output.stdout);
    },
  }));
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await finished;
  });
  return { child, output, finished };
}

/** Runs `baton` to its end. The result has `code`, `stdout`, `stderr`, and stdout parsed as `json`. */
export function runCli(args: string[], options) {
  return startCli(args, options).finished;
}

/** The official MCP client, connected to a `baton mcp` process of its own. */
export async function connectMcp({
  cwd,
  env = {},
  args = [],
  clientOptions = {},
  program = BATON,
}) {
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [program, 'mcp', ...args],
    cwd,
    env: { ...process.env, ...env },
    stderr: 'pipe',
  });
  let stderr = '';
  transport.stderr.on('data', (chunk) => {
    stderr += chunk;
  });
  const client = new Client({ name: 'test', version: '1.0.0' }, clientOptions);
  await client.connect(transport);
  onTestFinished(() => client.close());
  return {
    client,
    pid: transport.pid,
    stderr: () => stderr,
    close: () => client.close(),
    call: (name: string, input = {}) => callTool(client, name, input),
  };
}

/** A tool's result. A tool's error is thrown as `{code, message, details}`, like the library's. */
export async function callTool(client, name: string, input = {}) {
  const result = await client.callTool({ name, arguments: input }, { timeout: 120_000 });
  const reply = JSON.parse(result.content[0].text);
  if (!result.isError) return reply;
  const { code, message, ...details } = reply.error;
  throw Object.assign(new Error(message), { code, details });
}

/** False for a process that has ended, also while it waits for a parent to collect it. */
export function isRunning(pid: number) {
  const { stdout } = spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' });
  return /^\s*[^Z\s]/.test(stdout);
}
