import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { memoryText, NOTE_MARK } from './ledger.ts';
import { seededRandom } from './random.ts';

const SKEWED_CLOCK = join(import.meta.dirname, 'skewed-clock.cjs');

/** Works the queue through a `baton mcp` process, starts another when that dies, and keeps records. */
export class Agent {
  #options;
  #random;
  #client;
  #pid;
  #serial = 0;
  #isStopped = false;
  /** Claims whose end it never heard of. It comes back to some, long after their lease. */
  #looseEnds = [];

  constructor(options) {
    this.#options = options;
    this.#random = seededRandom(`${options.seed}:${options.name}`);
  }

  async run() {
    while (!this.#isStopped) {
      try {
        await this.#connect();
        while (!this.#isStopped) await this.#move();
      } catch (error) {
        if (!/closed|not connected|EPIPE/i.test(error.message)) throw error;
      }
      await this.#client.close();
    }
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
    const { reply } = await this.#call(name, input);
    this.kill();
    await this.#client.close();
    return reply;
  }

  async #connect() {
    const { command, worktree, env, skew } = this.#options;
    const transport = new StdioClientTransport({
      command: process.execPath,
      args: ['--require', SKEWED_CLOCK, command, 'mcp'],
      cwd: worktree,
      env: { ...process.env, ...env, SKEW_MS: String(skew) },
      stderr: 'ignore',
    });
    this.#client = new Client({ name: 'faults', version: '1.0.0' });
    const connecting = this.#client.connect(transport);
    await sleep(0);
    this.#pid = transport.pid ?? undefined;
    await connecting;
  }

  /** Makes a call, and enters it in the ledger as unanswered, then as refused or acknowledged. */
  async #call(name, input) {
    const entry = this.#options.ledger.enter(this.#options.name, name, input);
    const { content, isError } = await this.#client.callTool({ name, arguments: input });
    const reply = JSON.parse(content[0].text);
    Object.assign(entry, isError ? { refusal: reply.error } : { reply });
    if (isError) await sleep(20);
    return entry;
  }

  #move() {
    const roll = this.#random.below(10);
    if (roll === 0) return this.#remember();
    if (roll === 1 && this.#looseEnds[0]?.at < performance.now() - 4000) {
      return this.#call('complete_task', this.#looseEnds.shift().claim);
    }
    return this.#work();
  }

  #unique() {
    this.#serial += 1;
    return `${this.#options.name}-${this.#serial}`;
  }

  async #add() {
    const earlier = this.#options.ledger.lastTaskAdded();
    const dependencies = earlier && this.#random.chance(0.3) ? [earlier] : [];
    await this.#call('enqueue_task', {
      task_id: this.#unique(),
      description: 'Work',
      dependencies,
    });
  }

  async #work() {
    const { name, worktree } = this.#options;
    const { reply } = await this.#call('dequeue_task', { worker_id: name });
    if (!reply?.task_id) return this.#add();
    const claim = { task_id: reply.task_id, claim_id: reply.claim_id };
    this.#looseEnds.push({ claim, at: performance.now() });

    const message = `${NOTE_MARK} ${this.#unique()} ${'x'.repeat(this.#random.below(8000))}`;
    await this.#call('log_progress', { task_id: claim.task_id, message });
    try {
      writeFileSync(join(worktree, 'work.txt'), message);
    } catch {
      // The disk is full, and the check will say so.
    }
    const completion = await this.#call('complete_task', claim);
    if (completion.reply) this.#looseEnds.pop();
    else await this.#call('update_task_status', { ...claim, status: 'queued' });
    if (this.#random.chance(0.2)) {
      await this.#call('memory_agent', {
        action: 'complete',
        agent_type: name,
        session_id: reply.session_id,
        summary: 'Worked.',
      });
    }
  }

  async #remember() {
    const slug = `memory-of-${this.#options.name}`;
    const content = memoryText(this.#unique(), this.#random.below(60_000));
    await this.#call('memory_context', { action: 'knowledge_store', slug, title: slug, content });
  }
}
