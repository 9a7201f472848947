import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { unavailable } from '../../kernel/errors.ts';
import { signalGroups } from '../../repo/processes.ts';
import type { WorkerMessage } from './worker.ts';

export interface Assignment {
  name: string;
  worktree: string;
  firstTask: string;
}

/** The demo's worker processes. Each leads a process group that also holds its MCP server. */
export class Crew {
  /** The brief of the task that a worker took over from another. */
  takeover: { worker: string; brief: string } | undefined;
  /** Workers that have been killed, and not yet reported. */
  readonly killed: string[] = [];
  readonly #groups = new Set<number>();
  #failure: string | undefined;

  start({ name, worktree, firstTask }: Assignment): void {
    const script = join(import.meta.dirname, 'demo-worker.cjs');
    const child = fork(script, [join(import.meta.dirname, 'cli.js'), name, firstTask], {
      cwd: worktree,
      detached: true,
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    });
    const group = child.pid ?? Number.NaN;
    this.#groups.add(group);
    child.on('message', (message: WorkerMessage) => {
      if (message.kind === 'briefed') this.takeover ??= { worker: name, brief: message.brief };
      if (message.kind === 'broken') this.#failure = `${name}: ${message.reason}`;
      if (message.kind !== 'half-way') return;
      signalGroups([group], 'SIGKILL');
      this.killed.push(name);
    });
    void once(child, 'exit').finally(() => this.#groups.delete(group));
  }

  isWorking(): boolean {
    if (this.#failure)
      throw unavailable('DEMO_FAILED', `A scripted worker failed. ${this.#failure}`);
    return this.#groups.size > 0;
  }

  stop(): void {
    signalGroups(this.#groups, 'SIGKILL');
  }
}
