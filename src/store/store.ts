import { existsSync } from 'node:fs';
import { type Clock, within } from '../kernel/clock.ts';
import { BatonError } from '../kernel/errors.ts';
import { answering } from './answers.ts';
import type { DatabaseKind, Engine, Execute, TransactionMode, Work } from './engines/engine.ts';
import { SqliteEngine } from './engines/sqlite.ts';
import { type StoreLocation, schemaNameFor } from './location.ts';
import { migrate, schemaTooNew, storedVersion } from './migrate.ts';
import { MIGRATIONS } from './schema/index.ts';
import type { Migration } from './schema/migration.ts';
import { type Db, LazyReader, type Lookup, queryBuilder, type Reader } from './sql.ts';

export interface StoreOptions {
  location: StoreLocation;
  /** Asked only on PostgreSQL, where it picks the schema. */
  workspaceId: () => Promise<string>;
  /** Replaces the database's own time. */
  clock?: Clock | undefined;
  migrations?: readonly Migration[];
}

export class Transaction extends LazyReader {
  /** One time for everything that the transaction writes. */
  readonly now: number;

  constructor(kind: DatabaseKind, execute: Execute, now: number) {
    super(kind, execute);
    this.now = now;
  }
}

/** A workspace's database. Nothing is opened or created until the first query. */
export class Store implements Reader {
  readonly kind: DatabaseKind;
  readonly location: StoreLocation;
  /** For reading. Writes go through `transact`. */
  readonly db: Db;
  readonly #options: StoreOptions;
  readonly #migrations: readonly Migration[];
  #opening: Promise<Engine> | undefined;
  #engine: Engine | undefined;

  constructor(options: StoreOptions) {
    this.#options = options;
    this.#migrations = options.migrations ?? MIGRATIONS;
    this.location = options.location;
    this.kind = options.location.kind;
    this.db = queryBuilder(this.kind, this.execute);
  }

  /** Whether a query would find a database, rather than create one. */
  get exists(): boolean {
    if (this.#engine || this.location.kind === 'postgres') return true;
    return existsSync(this.location.path);
  }

  execute: Execute = async (sql, parameters) => (await this.#open()).read(sql, parameters);

  /**
   * Runs the lookups in one statement. The reader that it returns answers those queries as they
   * stood then, and asks the database any other, so it is for use at once.
   */
  async readAhead(lookups: readonly Lookup[]): Promise<Reader> {
    const queries = lookups.map((lookup) => lookup(this));
    const engine = await this.#open();
    const answers = await engine.readTogether(queries).catch((error) => this.#explain(error));
    return new LazyReader(this.kind, answering(this.execute, queries, answers));
  }

  /**
   * The work may run again after a deadlock, so it must change nothing but the database. The lookups
   * are queries that it is expected to make: they run first, in one statement and in their order.
   */
  async transact<T>(
    mode: TransactionMode,
    work: (tx: Transaction) => Promise<T>,
    lookups: readonly Lookup[] = [],
  ): Promise<T> {
    const engine = await this.#open();
    const queries = lookups.map((lookup) => lookup(this));
    const begin: Work<T> = ({ execute, now, schemaVersion, answers }) => {
      this.assertKnownVersion(schemaVersion);
      const time = this.#options.clock?.() ?? now;
      return work(new Transaction(this.kind, answering(execute, queries, answers), time));
    };
    return engine.transact(mode, begin, queries).catch((error) => this.#explain(error));
  }

  async now(): Promise<number> {
    return this.#options.clock?.() ?? (await this.#open()).now();
  }

  /** Resolves soon after anybody commits, and at the latest after the time-out. */
  async changed(timeout: number, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    const over = new AbortController();
    const stop = () => over.abort();
    signal.addEventListener('abort', stop);
    try {
      await within(timeout, (await this.#open()).changed(over.signal));
    } finally {
      signal.removeEventListener('abort', stop);
      stop();
    }
  }

  /** A newer Baton may migrate the database under a process that is still running. */
  assertKnownVersion(version: number): void {
    if (version > this.#migrations.length) throw schemaTooNew(version, this.#migrations.length);
  }

  /** Makes a write that changes nothing, and throws if even that fails. */
  async assertWritable(): Promise<void> {
    await this.transact('exclusive', ({ execute }) =>
      execute('update schema_version set version = version', []),
    );
  }

  async close(): Promise<void> {
    const engine = await this.#opening?.catch(() => undefined);
    this.#opening = undefined;
    this.#engine = undefined;
    await engine?.close();
  }

  /** Lookups run before the version is known, and may name what a newer Baton has taken away. */
  async #explain(error: unknown): Promise<never> {
    if (error instanceof BatonError) throw error;
    const version = this.#engine && (await storedVersion(this.#engine).catch(() => undefined));
    this.assertKnownVersion(version ?? 0);
    throw error;
  }

  #open(): Engine | Promise<Engine> {
    if (this.#engine) return this.#engine;
    this.#opening ??= this.#connect().catch((error: unknown) => {
      // Forgotten, so that a long-lived process recovers once the cause is gone.
      this.#opening = undefined;
      throw error;
    });
    return this.#opening;
  }

  async #connect(): Promise<Engine> {
    const engine = await openEngine(this.#options);
    try {
      await migrate(engine, this.kind, this.#migrations);
    } catch (error) {
      await engine.close();
      throw error;
    }
    this.#engine = engine;
    return engine;
  }
}

async function openEngine({ location, workspaceId }: StoreOptions): Promise<Engine> {
  if (location.kind === 'sqlite') return SqliteEngine.open(location.path, location.isDefault);
  const { PostgresEngine } = await import('./engines/postgres.ts');
  return PostgresEngine.open(location.url, schemaNameFor(await workspaceId()));
}
