import { setMaxListeners } from 'node:events';
import { randomId } from '../kernel/ids.ts';
import type { Holder } from '../store/schema/queue.ts';
import type { Role } from './operation.ts';

export interface CallerOptions {
  role: Role;
  /** The name that events record when a call names no worker. */
  actor: string;
  /** Default: `shell`. The others renew their claims while connected and hand them back after. */
  holder?: Holder | undefined;
  /** Where the caller works. Default: where the hub was opened. Null for a remote caller. */
  worktree?: string | null | undefined;
  /** The worker that calls mean when they name none. */
  workerId?: string | undefined;
  /** The token that a remote caller presented, which stands in for a lasting connection. */
  tokenId?: string | undefined;
  /** The milliseconds that a call may take before it answers "still at it". Default: no limit. */
  maxWaitMs?: number | undefined;
  /** The most characters of JSON that the caller can take in one result. Default: no limit. */
  replyLimit?: number | undefined;
  /** Starts `baton ARGS` by itself. A front end that is about to exit gives this, for slow work. */
  detach?: ((args: string[]) => void) | undefined;
  /** Whether calls may start runs on this machine. Default: if the caller has a worktree here. */
  mayLaunch?: boolean | undefined;
  /** Told of failures that belong to no call: those of timers and of background work. */
  onWarning?: ((message: string) => void) | undefined;
}

/** Who is at the other end of a connection, and what is still running on its behalf. */
export class Caller {
  readonly id = randomId('conn');
  readonly role: Role;
  readonly actor: string;
  readonly holder: Holder;
  readonly worktree: string | null;
  readonly workerId: string | undefined;
  readonly tokenId: string | null;
  readonly maxWaitMs: number;
  readonly replyLimit: number;
  readonly detach: CallerOptions['detach'];
  readonly mayLaunch: boolean;
  readonly warn: (message: string) => void;
  readonly #leaving = new AbortController();
  readonly #running = new Set<Promise<unknown>>();

  constructor(options: CallerOptions, defaultWorktree: string) {
    this.role = options.role;
    this.actor = options.actor;
    this.holder = options.holder ?? 'shell';
    this.worktree = options.worktree === undefined ? defaultWorktree : options.worktree;
    this.workerId = options.workerId;
    this.tokenId = options.tokenId ?? null;
    this.maxWaitMs = options.maxWaitMs ?? Number.POSITIVE_INFINITY;
    this.replyLimit = options.replyLimit ?? Number.POSITIVE_INFINITY;
    this.detach = options.detach;
    this.mayLaunch = options.mayLaunch ?? this.worktree !== null;
    this.warn = options.onWarning ?? (() => {});
    setMaxListeners(0, this.#leaving.signal);
  }

  /** Whether something that was made with this token, or with none, is out of this caller's reach. */
  isStrangerTo(tokenId: string | null): boolean {
    return this.role === 'agent' && this.tokenId !== null && this.tokenId !== tokenId;
  }

  /** Aborts when the connection starts to close. */
  get leaving(): AbortSignal {
    return this.#leaving.signal;
  }

  /** Makes closing wait for the work. */
  track<T>(work: Promise<T>): Promise<T> {
    const settled: Promise<unknown> = Promise.allSettled([work]).then(() =>
      this.#running.delete(settled),
    );
    this.#running.add(settled);
    return work;
  }

  /** Resolves once nothing is running on the caller's behalf. */
  async idle(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running);
  }

  leave(): Promise<void> {
    this.#leaving.abort();
    return this.idle();
  }
}

/** Memory that a feature keeps for each connection, and that goes when the connection does. */
export function perCaller<State>(create: () => State): (caller: Caller) => State {
  const states = new WeakMap<Caller, State>();
  return (caller) => {
    const state = states.get(caller) ?? create();
    states.set(caller, state);
    return state;
  };
}
