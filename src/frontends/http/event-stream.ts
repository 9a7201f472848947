import type { SSEStreamingApi } from 'hono/streaming';
import { maskForViewer } from '../../engine/replies.ts';
import { isoTime, pause, SECOND } from '../../kernel/clock.ts';
import { invalidArgument } from '../../kernel/errors.ts';
import { fromJson } from '../../store/json.ts';
import type { TokenRow } from '../../store/schema/access.ts';
import type { Store } from '../../store/store.ts';
import type { EventView } from '../../views/overview/api.ts';
import type { EventHead } from './event-head.ts';

const BATCH = 500;

/** Proxies close a connection that stays silent. */
const HEARTBEAT = 15 * SECOND;

/** Where a stream starts: after the event that the client names, or else from now. */
export async function startingPoint(head: EventHead, given: string | undefined): Promise<number> {
  if (given !== undefined && !/^\d{1,15}$/.test(given)) {
    throw invalidArgument('Last-Event-ID', 'must be the id of an event, or 0 for all of them.');
  }
  const current = await head.current();
  // A client can be ahead of a database that was restored from a backup.
  return given === undefined ? current : Math.min(Number(given), current);
}

export interface Subscription {
  store: Store;
  head: EventHead;
  after: number;
  /** Rejects once the subscriber's token is no longer good. */
  reauthenticate(): Promise<TokenRow>;
  stopping: AbortSignal;
}

/** Each stream reads the log at its client's pace, so a slow client costs no memory. */
export async function streamEvents(stream: SSEStreamingApi, subscription: Subscription) {
  const { store, head, stopping } = subscription;
  const end = () => stream.abort();
  stopping.addEventListener('abort', end);
  const ended = new AbortController();
  stream.onAbort(() => ended.abort());
  try {
    let position = subscription.after;
    await stream.write(`retry: ${SECOND}\nid: ${position}\n\n`);
    while (!ended.signal.aborted && !stopping.aborted) {
      const upTo = await nextHead(head, position, ended.signal);
      if (ended.signal.aborted) return;
      const token = await subscription.reauthenticate();
      const events = maskForViewer(token, await readEvents(store, position, upTo));
      await stream.write(events.map(formatEvent).join('') || ': waiting\n\n');
      position = events[BATCH - 1]?.event_id ?? upTo;
    }
  } catch {
    // The client reconnects, and is then told what is wrong in an ordinary refusal.
  } finally {
    stopping.removeEventListener('abort', end);
  }
}

async function nextHead(head: EventHead, position: number, ended: AbortSignal): Promise<number> {
  const over = new AbortController();
  const stop = () => over.abort();
  ended.addEventListener('abort', stop);
  void pause(HEARTBEAT, over.signal).then(stop);
  try {
    return await head.beyond(position, over.signal);
  } finally {
    ended.removeEventListener('abort', stop);
    stop();
  }
}

async function readEvents(store: Store, after: number, upTo: number): Promise<EventView[]> {
  const rows = await store.db
    .selectFrom('events')
    .selectAll()
    .where('id', '>', after)
    .where('id', '<=', upTo)
    .orderBy('id')
    .limit(BATCH)
    .execute();
  return rows.map(({ id, at, data, ...row }) => {
    return { event_id: id, at: isoTime(at), ...row, data: fromJson(data) };
  });
}

function formatEvent(event: EventView): string {
  return `id: ${event.event_id}\ndata: ${JSON.stringify(event)}\n\n`;
}
