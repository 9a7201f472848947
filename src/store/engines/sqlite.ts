import { existsSync, renameSync, rmSync } from 'node:fs';
import type { StatementSyncInstance } from '@photostructure/sqlite';
import type { QueryResult } from 'kysely';
import { MINUTE, pause, within } from '../../kernel/clock.ts';
import { randomId } from '../../kernel/ids.ts';
import {
  type Engine,
  type Execute,
  READ_VERSION,
  type Statement,
  type TransactionMode,
  VERSION_TABLE,
  type Work,
} from './engine.ts';
import { queryJoiner } from './joining.ts';
import {
  ensureDatabaseFile,
  explainSqliteError,
  isBusy,
  openHandle,
  type SqliteHandle,
  stayedBusy,
} from './sqlite-file.ts';

const BUSY_TIMEOUT_MS = MINUTE;
const CHANGE_POLL = 40;
const CACHED_STATEMENTS = 300;
const VERSION_QUERY: Statement = { sql: READ_VERSION, parameters: [] };

/** One SQLite connection, with its prepared statements. */
class Link {
  readonly #path: string;
  readonly #handle: SqliteHandle;
  readonly #statements = new Map<string, { statement: StatementSyncInstance; hasRows: boolean }>();
  readonly #join = queryJoiner((sql) => {
    const columns = this.#handle.prepare(sql).columns();
    const fields = columns.map(({ name }) => `'${name}', "${name}"`);
    return `select json_group_array(json_object(${fields})) from (${sql})`;
  });

  constructor(path: string) {
    this.#path = path;
    this.#handle = openHandle(path);
  }

  /**
   * Waits out other processes here, and not in SQLite's busy handler: that blocks the event loop,
   * and its growing pauses let a process that has just written starve those that waited longest.
   */
  async #patiently<T>(action: () => T | Promise<T>): Promise<T> {
    const start = performance.now();
    for (;;) {
      try {
        return await action();
      } catch (error) {
        const waited = performance.now() - start;
        if (!isBusy(error) || waited > BUSY_TIMEOUT_MS) throw explainSqliteError(error, this.#path);
        await pause(1 + Math.random() * 4);
      }
    }
  }

  execute = (sql: string, parameters: readonly unknown[] = []) =>
    this.#patiently(() => this.#run(sql, parameters));

  readTogether(queries: readonly Statement[]): Promise<unknown[][]> {
    const run: Execute = async (sql, parameters) => this.#run(sql, parameters);
    return this.#patiently(() => this.#join(run, queries));
  }

  async transact<T>(begin: string, work: Work<T>, queries: readonly Statement[]): Promise<T> {
    await this.execute(begin);
    try {
      const [versions, ...answers] = await this.readTogether([VERSION_QUERY, ...queries]);
      const [{ version: schemaVersion }] = versions as [{ version: number }];
      const result = await work({ execute: this.execute, now: Date.now(), schemaVersion, answers });
      await this.execute('commit');
      return result;
    } finally {
      if (this.#handle.isTransaction) this.#handle.exec('rollback');
    }
  }

  close(): void {
    this.#handle.close();
  }

  #run(sql: string, parameters: readonly unknown[]): QueryResult<unknown> {
    const { statement, hasRows } = this.#prepare(sql);
    if (hasRows) return { rows: statement.all(...parameters) };
    return { rows: [], numAffectedRows: BigInt(statement.run(...parameters).changes) };
  }

  #prepare(sql: string) {
    let prepared = this.#statements.get(sql);
    if (!prepared) {
      if (this.#statements.size >= CACHED_STATEMENTS) this.#statements.clear();
      const statement = this.#handle.prepare(sql);
      prepared = { statement, hasRows: statement.columns().length > 0 };
      this.#statements.set(sql, prepared);
    }
    return prepared;
  }
}

/**
 * Reads and writes have a connection each, so that a read never waits for a transaction of this
 * process or sees one half done, just as on PostgreSQL.
 */
export class SqliteEngine implements Engine {
  readonly #path: string;
  readonly #reader: Link;
  #writer: Link | undefined;
  #lastWrite: Promise<unknown> = Promise.resolve();
  #writesUnderWay = 0;

  private constructor(path: string) {
    this.#path = path;
    this.#reader = new Link(path);
  }

  static async open(path: string, isBatonsOwnFile: boolean): Promise<SqliteEngine> {
    let engine: SqliteEngine | undefined;
    try {
      ensureDatabaseFile(path, isBatonsOwnFile);
      engine = new SqliteEngine(path);
      await engine.read(VERSION_TABLE, []);
      await engine.read('pragma query_only = on', []);
      return engine;
    } catch (error) {
      await engine?.close();
      throw explainSqliteError(error, path);
    }
  }

  read: Engine['read'] = (sql, parameters) => this.#reader.execute(sql, parameters);

  readTogether: Engine['readTogether'] = (queries) => this.#reader.readTogether(queries);

  async transact<T>(mode: TransactionMode, work: Work<T>, queries: readonly Statement[] = []) {
    if (mode === 'snapshot')
      return this.#withOwnLink((link) => link.transact('begin', work, queries));
    const earlier = this.#writesUnderWay > 0 ? this.#lastWrite : undefined;
    const write = this.#writeAfter(earlier, work, queries);
    this.#lastWrite = Promise.allSettled([earlier, write]).then(() => true);
    return write;
  }

  now(): number {
    return Date.now();
  }

  async changed(signal: AbortSignal): Promise<void> {
    const readVersion = async () => JSON.stringify(await this.read('pragma data_version', []));
    const before = await readVersion();
    do await pause(CHANGE_POLL, signal);
    while (!signal.aborted && (await readVersion()) === before);
  }

  async backUpBeforeMigration(version: number): Promise<void> {
    const backup = `${this.#path}.before-v${version + 1}`;
    if (existsSync(backup)) return;
    const draft = `${backup}.${randomId('new')}`;
    try {
      await this.#withOwnLink((link) => link.execute('vacuum into ?', [draft]));
      renameSync(draft, backup);
    } finally {
      rmSync(draft, { force: true });
    }
  }

  async close(): Promise<void> {
    await this.#lastWrite;
    // The binding keeps the file open until its statements are collected, and so would leave the
    // latest writes in the log. If other processes are in the way, the last of them does this.
    await this.#writer?.execute('pragma wal_checkpoint(truncate)').catch(() => {});
    this.#reader.close();
    this.#writer?.close();
  }

  async #writeAfter<T>(
    earlier: Promise<unknown> | undefined,
    work: Work<T>,
    queries: readonly Statement[],
  ): Promise<T> {
    this.#writesUnderWay += 1;
    try {
      if (earlier && !(await within(BUSY_TIMEOUT_MS, earlier))) throw stayedBusy(this.#path);
      if (!this.#writer) {
        const writer = new Link(this.#path);
        await writer.execute('pragma synchronous = full');
        this.#writer = writer;
      }
      return await this.#writer.transact('begin immediate', work, queries);
    } finally {
      this.#writesUnderWay -= 1;
    }
  }

  async #withOwnLink<T>(work: (link: Link) => Promise<T>): Promise<T> {
    const link = new Link(this.#path);
    try {
      return await work(link);
    } finally {
      link.close();
    }
  }
}
