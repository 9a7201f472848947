import { EventEmitter, once } from 'node:events';
import pg from 'pg';

const ANNOUNCE_DELAY = 25;

/**
 * Wakes waiting readers through LISTEN and NOTIFY. It carries no data, and readers also look again
 * on a timer, so a notification that is lost costs only a moment.
 */
export class ChangeSignal {
  readonly #pool: pg.Pool;
  readonly #connection: pg.ClientConfig;
  readonly #channel: string;
  readonly #waiters = new EventEmitter().setMaxListeners(0);
  #listener: pg.Client | undefined;
  #announcement: NodeJS.Timeout | undefined;

  constructor(pool: pg.Pool, connection: pg.ClientConfig, channel: string) {
    this.#pool = pool;
    this.#connection = connection;
    this.#channel = channel;
  }

  /** NOTIFY inside a transaction makes all commits take turns, so it follows them, in batches. */
  announce(): void {
    this.#announcement ??= setTimeout(() => void this.#notify(), ANNOUNCE_DELAY);
  }

  async next(signal: AbortSignal): Promise<void> {
    this.#listener ??= this.#listen();
    await once(this.#waiters, 'change', { signal }).catch(() => {});
  }

  async close(): Promise<void> {
    if (this.#announcement) await this.#notify();
    await this.#listener?.end().catch(() => {});
  }

  async #notify(): Promise<void> {
    clearTimeout(this.#announcement);
    this.#announcement = undefined;
    await this.#pool.query(`notify "${this.#channel}"`).catch(() => {});
  }

  #listen(): pg.Client {
    const client = new pg.Client(this.#connection);
    const forget = () => {
      if (this.#listener === client) this.#listener = undefined;
      client.end().catch(() => {});
    };
    client.on('notification', () => this.#waiters.emit('change'));
    client.on('error', forget);
    client
      .connect()
      .then(() => client.query(`listen "${this.#channel}"`))
      // Changes that were committed while the connection was opening sent no notification to it.
      .then(() => this.#waiters.emit('change'))
      .catch(forget);
    return client;
  }
}
