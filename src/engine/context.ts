import { sql } from 'kysely';
import { forbidden, messageOf } from '../kernel/errors.ts';
import type { Settings } from '../kernel/settings/index.ts';
import type { Repository } from '../repo/repository.ts';
import type { WriteMode } from '../store/engines/engine.ts';
import type { Lookup, Reader } from '../store/sql.ts';
import { type Store, Transaction } from '../store/store.ts';
import { type Arguments, checkArguments, coerceArguments } from './arguments.ts';
import type { Caller } from './caller.ts';
import {
  appendEvents,
  type DomainEvent,
  type EventDraft,
  type EventType,
  handlerFor,
} from './events.ts';
import type { InputOf, Operation, OutputOf } from './operation.ts';
import type { Workspace } from './workspace.ts';

export interface Progress {
  message: string;
  done?: number;
  total?: number;
}

export interface CallOptions {
  /** The reply is no tool's result, and is not cut to the caller's limit for those. */
  isUncut?: boolean | undefined;
  /** Ends a wait early. A change that is under way is still made. */
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
  /** The coding client's own id for its conversation, where it sends one. */
  clientSessionId?: string | undefined;
}

/** Everything that a handler may use, for one call. */
export class Context {
  readonly workspace: Workspace;
  readonly repository: Repository;
  readonly store: Store;
  readonly caller: Caller;
  readonly options: CallOptions;
  readonly warnings: string[] = [];
  /** The worktree that the call names, else the caller's own. Null for a remote caller. */
  worktree: string | null;
  /** The session that the call belongs to, once that is known. */
  sessionId: string | null = null;
  /** The name that the call's events record. */
  actor: string;
  /** The work is Baton's own, such as a chore, and only happens to run on this caller's connection. */
  isBaton = false;
  /**
   * Has the answers to the call's lookups, as they stood when it began. Once the call has written or
   * waited, this is the store itself.
   */
  preflight: Reader;
  #signal: AbortSignal | undefined;
  #hasAnswered = false;

  constructor(workspace: Workspace, caller: Caller, options: CallOptions = {}) {
    this.workspace = workspace;
    this.repository = workspace.repository;
    this.store = workspace.store;
    this.preflight = workspace.store;
    this.caller = caller;
    this.options = options;
    this.worktree = caller.worktree;
    this.actor = caller.workerId ?? caller.actor;
  }

  /** Aborts when the caller gives up on this call, or leaves. */
  get signal(): AbortSignal {
    const { signal } = this.options;
    this.#signal ??= signal ? AbortSignal.any([signal, this.caller.leaving]) : this.caller.leaving;
    return this.#signal;
  }

  settings(): Promise<Settings> {
    return this.workspace.settings();
  }

  /** For work on the caller's files, which Baton cannot reach if the caller is remote. */
  requireWorktree(): string {
    if (this.worktree !== null) return this.worktree;
    throw forbidden('LOCAL_ONLY', 'This needs your files. Run it with a local Baton instead.');
  }

  warn(message: string): void {
    if (this.#hasAnswered) this.caller.warn(message);
    else if (!this.warnings.includes(message)) this.warnings.push(message);
  }

  progress(progress: Progress): void {
    if (!this.#hasAnswered) this.options.onProgress?.(progress);
  }

  /** From here on there is no reply to carry a warning, so warnings go to the connection. */
  markAnswered(): void {
    this.#hasAnswered = true;
  }

  dropPreflight(): void {
    this.preflight = this.store;
  }

  /** Runs work beside a change that stands whatever happens: a failure is only a warning. */
  async attempt<T>(what: string, work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      this.warn(`${what} failed: ${messageOf(error)}`);
      return undefined;
    }
  }

  /** Runs work that is Baton's own doing, so that its events are not put down to this caller. */
  asBaton<T>(work: (ctx: Context) => Promise<T>): Promise<T> {
    const own = new Context(this.workspace, this.caller);
    own.actor = 'baton';
    own.isBaton = true;
    own.warn = (message) => this.warn(message);
    own.dropPreflight = () => this.dropPreflight();
    return work(own);
  }

  /** Runs another operation as part of this call, with this caller's rights unchecked. */
  call<Op extends Operation>(operation: Op, input: InputOf<Op>): Promise<OutputOf<Op>> {
    const given = coerceArguments(operation, input as Record<string, unknown>);
    return this.handle(operation, given) as Promise<OutputOf<Op>>;
  }

  /** Checks arguments that have been coerced, and runs the operation's handler on them. */
  handle(operation: Operation, given: Arguments): Promise<unknown> {
    return operation.handler(
      this,
      checkArguments(operation, given, (message) => this.warn(message)),
    );
  }

  /**
   * Makes a change: all or nothing, with its events. The work must not wait for git or a command,
   * must read through `tx`, and must not start another write. Its lookups are read as it starts.
   */
  async write<T>(
    work: (tx: Tx) => Promise<T>,
    mode: WriteMode = 'exclusive',
    lookups: readonly Lookup[] = [],
  ): Promise<T> {
    this.dropPreflight();
    const change = async (transaction: Transaction) => {
      const tx = new Tx(this, transaction, mode);
      const result = await work(tx);
      for (const { beforeCommit } of this.workspace.features) {
        if (beforeCommit) await beforeCommit(tx);
      }
      return { result, events: tx.events, afterCommit: tx.afterCommit };
    };
    const { result, events, afterCommit } = await this.store.transact(mode, change, lookups);
    for (const callback of afterCommit) callback();
    for (const event of events) {
      for (const feature of this.workspace.features) {
        const effect = handlerFor(feature.effects, event);
        if (effect)
          await this.attempt(`After ${event.type}, a follow-up`, () => effect(this, event));
      }
    }
    return result;
  }
}

/** A transaction that can emit events. */
export class Tx extends Transaction {
  readonly ctx: Context;
  /** Whether no other writer is running. On SQLite, none ever is. */
  readonly isExclusive: boolean;
  /** Those that have effects waiting for the commit. */
  readonly events: DomainEvent[] = [];
  /** For memory that must change only if the write does. */
  readonly afterCommit: (() => void)[] = [];

  constructor(ctx: Context, { kind, execute, now }: Transaction, mode: WriteMode) {
    super(kind, execute, now);
    this.ctx = ctx;
    this.isExclusive = mode === 'exclusive' || kind === 'sqlite';
  }

  /** Returns a function that undoes all that is written from here on. Savepoints do not nest. */
  async savepoint(): Promise<() => Promise<void>> {
    const [events, afterCommit] = [this.events.length, this.afterCommit.length];
    await sql`savepoint latest`.execute(this.db);
    return async () => {
      await sql`rollback to savepoint latest`.execute(this.db);
      this.events.length = events;
      this.afterCommit.length = afterCommit;
    };
  }

  emit<Type extends EventType>(draft: EventDraft<Type>): Promise<void> {
    return this.emitAll([draft]);
  }

  async emitAll<Type extends EventType>(drafts: readonly EventDraft<Type>[]): Promise<void> {
    const events = drafts.map((draft) => ({
      ...draft,
      at: this.now,
      actor: draft.actor ?? this.ctx.actor,
      sessionId: draft.sessionId === undefined ? this.ctx.sessionId : draft.sessionId,
    }));
    await appendEvents(this, events);
    const { features } = this.ctx.workspace;
    for (const event of events) {
      if (features.some((feature) => handlerFor(feature.effects, event))) this.events.push(event);
      for (const feature of features) {
        const reaction = handlerFor(feature.reactions, event);
        if (reaction) await reaction(this, event);
      }
    }
  }
}
