import { isDeepStrictEqual } from 'node:util';
import { type Conversation, hasSpoken, type Usage } from '../clients/api.ts';
import type { Context } from '../engine/context.ts';
import { MINUTE, pause, SECOND, within } from '../kernel/clock.ts';

/** A client with its quota spent may print nothing and sleep until the quota is renewed. */
const LONGEST_SILENCE = 3 * MINUTE;
/** How long an agent whose turn is over gets to exit by itself. */
const TIME_TO_EXIT = 2 * SECOND;
const COUNT_EVERY = 2 * SECOND;

interface Terms {
  timeout: number;
  signal: AbortSignal;
  onUsage(usage: Usage): Promise<void>;
  onHeard(): Promise<void>;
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
  #isInterrupted = false;

  constructor(ctx: Context, conversation: Conversation, terms: Terms) {
    const { timeout, signal } = terms;
    this.signal = this.#stop.signal;
    this.#counting = this.#count(ctx, conversation, terms);
    const interrupt = () => void this.#interrupt(conversation);
    signal.addEventListener('abort', interrupt, { signal: this.#closing.signal });
    if (signal.aborted) interrupt();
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

  /** An agent that ends its turn by itself saves its conversation, and says what it has used. */
  async #interrupt(conversation: Conversation): Promise<void> {
    this.#isInterrupted = true;
    if (conversation.interrupt) await within(TIME_TO_EXIT, conversation.interrupt());
    this.#stop.abort();
  }

  #stopFor(cause: Supervision['stoppedFor']): void {
    if (this.#closing.signal.aborted || this.#isInterrupted || this.signal.aborted) return;
    this.stoppedFor = cause;
    this.#stop.abort();
  }

  async #count(ctx: Context, conversation: Conversation, { onUsage, onHeard }: Terms) {
    let counted: Usage | null = null;
    for (;;) {
      await pause(COUNT_EVERY, this.#closing.signal);
      if (this.#closing.signal.aborted) return;
      await ctx.attempt('Counting what an agent has used', async () => {
        if (hasSpoken(conversation.report)) await onHeard();
        const usage = await conversation.usage();
        if (usage && !isDeepStrictEqual(usage, counted)) await onUsage(usage);
        counted = usage;
      });
    }
  }
}
