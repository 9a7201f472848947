import { pause, SECOND } from '../kernel/clock.ts';
import { isRecord } from '../kernel/collections.ts';
import {
  forbidden,
  invalidArgument,
  messageOf,
  toBatonError,
  unavailable,
} from '../kernel/errors.ts';
import { assertWithinLimits } from '../kernel/validate.ts';
import { applyAddressing } from './addressing.ts';
import { coerceArguments } from './arguments.ts';
import { Caller, type CallerOptions } from './caller.ts';
import { dueChoresLookup, runDueChores } from './chores.ts';
import { type CallOptions, Context } from './context.ts';
import type { Call, Reply } from './feature.ts';
import { identify } from './identity.ts';
import { type InputOf, mayCall, type Operation, type ResultOf } from './operation.ts';
import { fitReply, maskForViewer } from './replies.ts';
import type { Workspace } from './workspace.ts';

const TICK = 250;

/** The one way in. Every front end holds a connection and passes its calls through it. */
export class Connection {
  readonly workspace: Workspace;
  readonly caller: Caller;
  #hasUsedDatabase = false;
  #closing: Promise<void> | undefined;

  constructor(workspace: Workspace, options: CallerOptions) {
    this.workspace = workspace;
    this.caller = new Caller(options, workspace.repository.root);
  }

  call<Op extends Operation>(operation: Op, input: InputOf<Op>, options?: CallOptions) {
    return this.dispatch(operation, input, options) as Promise<ResultOf<Op>>;
  }

  /** For arguments from outside. It rejects only with a `BatonError`. */
  async dispatch(operation: Operation, given: unknown, options?: CallOptions): Promise<Reply> {
    const ctx = new Context(this.workspace, this.caller, options);
    try {
      const reply = await this.caller.track(this.#run(ctx, operation, given ?? {}));
      const own = Array.isArray(reply.warnings) ? reply.warnings : [];
      const warned = { ...reply, warnings: [...own, ...ctx.warnings] };
      const whole = maskForViewer(this.caller, ctx.warnings.length > 0 ? warned : reply);
      return options?.isUncut ? whole : fitReply(whole, this.caller.replyLimit);
    } catch (cause) {
      const error = toBatonError(cause);
      if (ctx.warnings.length > 0) error.details.warnings ??= ctx.warnings;
      throw error;
    } finally {
      ctx.markAnswered();
      ctx.dropPreflight();
    }
  }

  /** For a front end that is more than a caller of operations, such as the runner. */
  async withContext<T>(work: (ctx: Context) => Promise<T>, options?: CallOptions): Promise<T> {
    const ctx = new Context(this.workspace, this.caller, options);
    ctx.markAnswered();
    await this.#useDatabase(ctx);
    return this.caller.track(work(ctx));
  }

  /** Stops what is running for the caller, and hands back the claims that were being renewed. */
  close(): Promise<void> {
    this.#closing ??= this.#disconnect();
    return this.#closing;
  }

  async #run(ctx: Context, operation: Operation, given: unknown): Promise<Reply> {
    this.#authorise(operation);
    if (!isRecord(given)) throw invalidArgument('arguments', 'must be a JSON object.');
    assertWithinLimits(given);
    const coerced = coerceArguments(operation, given);
    await applyAddressing(ctx, coerced.all);
    const handle = () => ctx.handle(operation, coerced) as Promise<Reply>;
    if (operation.offline) return handle();

    await this.#useDatabase(ctx);
    const call: Call = {
      operation,
      arguments: coerced.all,
      identity: identify(this.caller, coerced.all),
      at: await ctx.store.now(),
    };
    ctx.preflight = await ctx.store.readAhead([
      dueChoresLookup(this.workspace, call.at),
      ...this.workspace.features.flatMap(({ lookups }) => lookups?.call?.(ctx, call) ?? []),
      ...(operation.lookups?.(ctx, call.identity) ?? []),
    ]);
    const wrapped = this.workspace.features.reduceRight(
      (next, { aroundCall }) => (aroundCall ? () => aroundCall(ctx, call, next) : next),
      () => runDueChores(ctx, call.at).then(handle),
    );
    return wrapped();
  }

  #authorise(operation: Operation): void {
    const { role, worktree, leaving } = this.caller;
    if (leaving.aborted) throw unavailable('CLOSED', 'This connection is closed. Open another.');
    if (!mayCall(role, operation)) {
      const advice = operation.role === 'admin' ? 'Ask a person to do it.' : 'Use an agent token.';
      const needs = `${operation.name} needs the ${operation.role} role, and you have ${role}`;
      throw forbidden('FORBIDDEN', `${needs}. ${advice}`);
    }
    if (operation.localOnly && worktree === null) {
      const message = `${operation.name} works on local files. Run it with a local Baton instead.`;
      throw forbidden('LOCAL_ONLY', message);
    }
  }

  async #useDatabase(ctx: Context): Promise<void> {
    if (!ctx.store.exists) {
      const { examineDisk } = await import('../store/engines/sqlite-disk.ts');
      const flaw = examineDisk(ctx.store.location);
      if (flaw) ctx.warn(`${flaw.detail} ${flaw.remedy}`);
    }
    await this.workspace.assertOwnDatabase();
    if (this.#hasUsedDatabase) return;
    this.#hasUsedDatabase = true;
    if (this.caller.holder !== 'shell') void this.caller.track(this.#tickUntilClosed());
  }

  async #tickUntilClosed(): Promise<void> {
    const { leaving } = this.caller;
    let lastFailure: string | undefined;
    for (let tick = 1; ; tick += 1) {
      await pause(TICK, leaving);
      if (leaving.aborted) return;
      try {
        await this.withContext(async (ctx) => {
          for (const feature of this.workspace.features) await feature.onTick?.(ctx);
          if ((tick * TICK) % SECOND === 0) await runDueChores(ctx);
        });
        lastFailure = undefined;
      } catch (error) {
        // An outage fails every tick, and is worth one line.
        if (messageOf(error) !== lastFailure) this.caller.warn(messageOf(error));
        lastFailure = messageOf(error);
      }
    }
  }

  async #disconnect(): Promise<void> {
    await this.caller.leave();
    if (!this.#hasUsedDatabase) return;
    await this.withContext(async (ctx) => {
      for (const { onDisconnect } of this.workspace.features) {
        if (onDisconnect) await ctx.attempt('Disconnecting', () => onDisconnect(ctx));
      }
    });
    // Disconnecting may itself have started background work, such as a notification.
    await this.caller.idle();
  }
}
