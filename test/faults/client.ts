import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client as McpClient } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { seededRandom } from './random.ts';

const SKEWED_CLOCK = join(import.meta.dirname, 'skewed-clock.cjs');

/** Calls Baton through a process of its own, starts another when that dies, and keeps records. */
export abstract class Client {
  protected readonly options;
  protected readonly random;
  #client;
  #pid;
  #serial = 0;
  #isStopped = false;

  constructor(options) {
    this.options = options;
    this.random = seededRandom(`${options.seed}:${options.name}`);
  }

  /** The script that serves this client over MCP, with its arguments. */
  protected abstract server(): string[];

  protected abstract move(): Promise<unknown>;

  async run() {
    while (!this.#isStopped) {
      try {
        await this.#connect();
        while (!this.#isStopped) await this.move();
      } catch (error) {
        if (!/closed|not connected|EPIPE/i.test(error.message)) throw error;
      }
      await this.#client.close();
    }
  }

  /** Only a process that ends by itself saves Baton's compiled code, which makes each restart cheaper. */
  async warmUp() {
    await this.#connect();
    for (let moves = 0; moves < 4; moves += 1) await this.move();
    await this.#client.close();
    this.#pid = undefined;
  }

  /** False if there was no process to kill just now. */
  kill() {
    const pid = this.#pid;
    this.#pid = undefined;
    try {
      return pid !== undefined && process.kill(pid, 'SIGKILL');
    } catch {
      return false;
    }
  }

  stop() {
    this.#isStopped = true;
    this.kill();
  }

  /** Makes one call from a process of its own, which is then killed. */
  async callAndDie(name, input) {
    await this.#connect();
    const { reply } = await this.call(name, input);
    this.kill();
    await this.#client.close();
    return reply;
  }

  /** Makes a call, and enters it in the ledger as unanswered, then as refused or acknowledged. */
  protected async call(name, input) {
    const entry = this.options.ledger.enter(this.options.name, name, input);
    const { content, isError } = await this.#client.callTool({ name, arguments: input });
    const reply = JSON.parse(content[0].text);
    Object.assign(entry, isError ? { refusal: reply.error } : { reply });
    if (isError) await sleep(20);
    return entry;
  }

  protected unique() {
    this.#serial += 1;
    return `${this.options.name}-${this.#serial}`;
  }

  async #connect() {
    const { worktree, env, skew } = this.options;
    const transport = new StdioClientTransport({
      command: process.execPath,
      args: ['--require', SKEWED_CLOCK, ...this.server()],
      cwd: worktree,
      env: { ...process.env, ...env, SKEW_MS: String(skew) },
      stderr: 'ignore',
    });
    this.#client = new McpClient({ name: 'faults', version: '1.0.0' });
    const connecting = this.#client.connect(transport);
    await sleep(0);
    this.#pid = transport.pid ?? undefined;
    await connecting;
  }
}
