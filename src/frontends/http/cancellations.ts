import { valueAt } from '../../kernel/collections.ts';
import type { RemoteCaller } from './callers.ts';

/**
 * The MCP calls that this server is answering. A cancellation is a request of its own, and finds its
 * call by the caller and the request's id. Agents that share a token and give no name may use the
 * same id; a cancellation then reaches them all, which only ends their waiting early.
 */
export class Cancellations {
  readonly #calls = new Map<AbortController, string>();

  /** Runs the call that a message asks for, with a signal that aborts if it is cancelled. */
  async during<T>(
    caller: RemoteCaller,
    message: unknown,
    call: (signal: AbortSignal) => Promise<T>,
  ) {
    const cancellation = new AbortController();
    this.#calls.set(cancellation, keyOf(caller, valueAt(message, 'id')));
    try {
      return await call(cancellation.signal);
    } finally {
      this.#calls.delete(cancellation);
    }
  }

  /** Obeys a message if it is a cancellation. */
  take(caller: RemoteCaller, message: unknown): void {
    if (valueAt(message, 'method') !== 'notifications/cancelled') return;
    const cancelled = keyOf(caller, valueAt(message, 'params', 'requestId'));
    for (const [cancellation, key] of this.#calls) if (key === cancelled) cancellation.abort();
  }
}

function keyOf({ tokenId, workerId }: RemoteCaller, requestId: unknown): string {
  return `${JSON.stringify([tokenId, workerId])} ${typeof requestId === 'object' ? '' : requestId}`;
}
