import { EventEmitter, once } from 'node:events';
import { pause, SECOND } from '../../kernel/clock.ts';
import type { Reader } from '../../store/sql.ts';
import type { Store } from '../../store/store.ts';

/** Settling holds up writers for a moment, so a busy workspace is looked at only this often. */
const REST = 100;

async function highestEventId({ db }: Reader): Promise<number> {
  const query = db.selectFrom('events').select(({ fn }) => fn.max('id').as('id'));
  return (await query.executeTakeFirst())?.id ?? 0;
}

/**
 * The id up to which the event log is final. On PostgreSQL event 8 can commit before event 7, and a
 * stream that had passed 8 would never send 7. No writer is in flight while the lock is held.
 * One watcher serves all of a server's streams, and runs only while one of them waits.
 */
export class EventHead {
  readonly #store: Store;
  readonly #stopping: AbortSignal;
  readonly #waiters = new EventEmitter().setMaxListeners(0);
  #id = 0;
  #watching: Promise<void> | undefined;

  constructor(store: Store, stopping: AbortSignal) {
    this.#store = store;
    this.#stopping = stopping;
  }

  async current(): Promise<number> {
    if ((await highestEventId(this.#store)) !== this.#id) {
      this.#id = await this.#store.transact('exclusive', highestEventId);
      this.#waiters.emit('moved');
    }
    return this.#id;
  }

  /** The head, once it is past the position or the signal has aborted. */
  async beyond(position: number, signal: AbortSignal): Promise<number> {
    if (this.#id > position) return this.#id;
    const moved = once(this.#waiters, 'moved', { signal }).catch(() => {});
    this.#watching ??= this.#watch();
    await moved;
    return this.#id;
  }

  async stopped(): Promise<void> {
    await this.#watching;
  }

  async #watch(): Promise<void> {
    await pause(REST, this.#stopping);
    while (this.#waiters.listenerCount('moved') > 0 && !this.#stopping.aborted) {
      // Listening starts before looking, so that no commit falls between the two.
      const changed = this.#store.changed(SECOND, this.#stopping);
      // Streams outlast an outage of the database, which the server's own timer reports.
      await Promise.allSettled([this.current(), changed]);
      await pause(REST, this.#stopping);
    }
    this.#watching = undefined;
  }
}
