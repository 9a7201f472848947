import { isDeepStrictEqual } from 'node:util';
import type { Conversation, Usage } from '../clients/api.ts';
import type { Context } from '../engine/context.ts';
import { MINUTE, pause, SECOND } from '../kernel/clock.ts';

/** A client with its quota spent may print nothing and sleep until the quota is renewed. */
const LONGEST_SILENCE = 3 * MINUTE;
/** How long an agent whose turn is over gets to exit by itself. */
const TIME_TO_EXIT = 2 * SECOND;
const COUNT_EVERY = 2 * SECOND;

interface Terms {
  timeout: number;
  signal: AbortSignal;
  onUsage(usage: Usage): Promise<void>;
}

/** Watches a client at work: counts what it uses, and ends it if it is silent or has finished. */
export class Supervision {
  /** Why the supervision ended the client, if it did. */
  stoppedFor: 'silence' | 'finishing' | undefined;
  /** Ends the client. */
  readonly signal: AbortSignal;
  readonly #stop = new AbortController();
  readonly #closing = new AbortController();
  readonly #counting: Promise<void>;

  constructor(ctx: Context, conversation: Conversation, { timeout, signal, onUsage }: Terms) {
    this.signal = AbortSignal.any([signal, this.#stop.signal]);
    this.#counting = this.#count(ctx, conversation, onUsage);
    void pause(Math.min(LONGEST_SILENCE, timeout / 2), this.#closing.signal).then(() => {
      if (!conversation.report.hasStarted) this.#stopFor('silence');
    });
    void conversation.ended
      ?.then(() => pause(TIME_TO_EXIT, this.#closing.signal))
      .then(() => this.#stopFor('finishing'));
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#counting;
  }

  #stopFor(cause: Supervision['stoppedFor']): void {
    if (this.#closing.signal.aborted || this.signal.aborted) return;
    this.stoppedFor = cause;
    this.#stop.abort();
  }

  async #count(ctx: Context, conversation: Conversation, onUsage: Terms['onUsage']) {
    let counted: Usage | null = null;
    for (;;) {
      await pause(COUNT_EVERY, this.#closing.signal);
      if (this.#closing.signal.aborted) return;
      await ctx.attempt('Counting what an agent has used', async () => {
        const usage = await conversation.usage();
        if (usage && !isDeepStrictEqual(usage, counted)) await onUsage(usage);
        counted = usage;
      });
    }
  }
}
