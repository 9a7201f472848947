import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import type { CallerOptions } from '../../engine/caller.ts';
import { Connection } from '../../engine/connection.ts';
import type { CallOptions } from '../../engine/context.ts';
import type { Reply } from '../../engine/feature.ts';
import type { Operation } from '../../engine/operation.ts';
import type { Workspace } from '../../engine/workspace.ts';
import { SECOND, within } from '../../kernel/clock.ts';
import { messageOf, toBatonError } from '../../kernel/errors.ts';
import type { Metrics } from './metrics.ts';
import { shuttingDown } from './refusals.ts';

export type RemoteCaller = Pick<
  CallerOptions,
  'role' | 'actor' | 'tokenId' | 'workerId' | 'maxWaitMs' | 'replyLimit'
>;

/**
 * Gives each call a connection of its own, as each shell command has. So a server remembers nothing
 * of a client, any server can take the next call, and agents that share a token share no claim.
 */
export class RemoteCallers {
  readonly #workspace: Workspace;
  readonly #log: Logger;
  readonly #metrics: Metrics;
  readonly #mayLaunch: boolean;
  readonly #stopping = new AbortController();
  readonly #open = new Map<Connection, Promise<void>>();
  readonly #waits = new Set<AbortController>();

  constructor(workspace: Workspace, log: Logger, metrics: Metrics, mayLaunch: boolean) {
    this.#workspace = workspace;
    this.#log = log;
    this.#metrics = metrics;
    this.#mayLaunch = mayLaunch;
    setMaxListeners(0, this.#stopping.signal);
  }

  /** Aborts when the server begins to shut down. */
  get stopping(): AbortSignal {
    return this.#stopping.signal;
  }

  async dispatch(
    caller: RemoteCaller,
    operation: Operation,
    given: unknown,
    options: CallOptions = {},
  ): Promise<Reply> {
    if (this.stopping.aborted) throw shuttingDown();
    const onWarning = (message: string) => this.#log.warn({ actor: caller.actor }, message);
    const terms = { worktree: null, mayLaunch: this.#mayLaunch, onWarning };
    const connection = new Connection(this.#workspace, { ...caller, ...terms });
    const wait = new AbortController();
    this.#waits.add(wait);
    if (options.signal?.aborted) wait.abort();
    options.signal?.addEventListener('abort', () => wait.abort());

    const started = performance.now();
    const answer = connection.dispatch(operation, given, { ...options, signal: wait.signal });
    this.#open.set(connection, this.#closeWhenIdle(connection, answer));
    try {
      const reply = await answer;
      this.#record(caller, operation, started, 'OK');
      return reply;
    } catch (cause) {
      const error = toBatonError(cause);
      if (error.kind === 'unavailable') this.#log.error({ err: error.cause }, error.message);
      this.#record(caller, operation, started, error.code);
      throw error;
    } finally {
      this.#waits.delete(wait);
    }
  }

  /** Ends the calls that only wait, and gives the rest, such as running checks, time to finish. */
  async drain(grace: number): Promise<void> {
    this.#stopping.abort();
    for (const wait of this.#waits) wait.abort();
    await within(grace, Promise.all(this.#open.values()));
    await Promise.allSettled([...this.#open.keys()].map((connection) => connection.close()));
  }

  /** Checks go on after their call has answered `verifying`, and closing would stop them. */
  async #closeWhenIdle(connection: Connection, answer: Promise<Reply>): Promise<void> {
    await Promise.allSettled([answer]);
    await connection.caller.idle();
    await connection.close().catch((error: unknown) => this.#log.warn(messageOf(error)));
    this.#open.delete(connection);
  }

  #record(caller: RemoteCaller, operation: Operation, started: number, outcome: string): void {
    const elapsed = performance.now() - started;
    this.#metrics.calls.inc({ operation: operation.name, outcome });
    this.#metrics.callSeconds.observe({ operation: operation.name }, elapsed / SECOND);
    // An open page reads all day, and would drown the calls that change something.
    const level = operation.role === 'viewer' && outcome === 'OK' ? 'debug' : 'info';
    const facts = { operation: operation.name, actor: caller.actor, role: caller.role, outcome };
    this.#log[level]({ ...facts, duration_ms: Math.round(elapsed) }, 'call');
  }
}
