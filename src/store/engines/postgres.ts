import type { QueryResult } from 'kysely';
import pg from 'pg';
import { SECOND } from '../../kernel/clock.ts';
import { BatonError, codeOf, messageOf, unavailable } from '../../kernel/errors.ts';
import { sha256 } from '../../kernel/ids.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import {
  type Engine,
  type Execute,
  READ_VERSION,
  type Statement,
  type TransactionMode,
  VERSION_TABLE,
  type Work,
} from './engine.ts';
import { ChangeSignal } from './postgres-changes.ts';
import { SERVER_LIFE, type SentCommit, TRANSACTION_ID, wasCommitted } from './postgres-commits.ts';
import { readJoined, WriteBuffer } from './postgres-joining.ts';
import { assertOwnSession } from './postgres-pooler.ts';
import { isAboutTls, urlsToTry } from './postgres-tls.ts';

const PREPARED_STATEMENTS = 300;
const DEADLOCK = '40P01';
const UNDEFINED_TABLE = '42P01';
const NOW = '(extract(epoch from clock_timestamp()) * 1000)::bigint';

interface State {
  version: number;
  now: number;
  /** The transaction's id, if it may write. */
  id: string | null;
}

function stateQuery(mode: TransactionMode): Statement {
  const id = mode === 'snapshot' ? 'null' : TRANSACTION_ID;
  const sql = `select version, ${NOW} as now, ${id} as id from (${READ_VERSION}) as stored`;
  return { sql, parameters: [] };
}

/** Times, counts and sums all fit a double, so they arrive as numbers, as they do from SQLite. */
const numbersAsNumbers = new pg.TypeOverrides();
numbersAsNumbers.setTypeParser(pg.types.builtins.INT8, Number);
numbersAsNumbers.setTypeParser(pg.types.builtins.NUMERIC, Number);

/** Each workspace has a schema to itself, so no query can reach another workspace's rows. */
export class PostgresEngine implements Engine {
  readonly #url: string;
  readonly #schema: string;
  readonly #connection: pg.ClientConfig;
  readonly #pool: pg.Pool;
  readonly #changes: ChangeSignal;
  readonly #begin: Record<TransactionMode, string>;
  readonly #statementNames = new Map<string, string>();
  /** For each prepared connection, the value of `SERVER_LIFE` when it was opened. */
  readonly #lives = new WeakMap<pg.PoolClient, string | null>();
  #clockOffset = 0;
  #hasOwnSessions = false;

  private constructor(url: string, connectionString: string, schema: string) {
    const connection = {
      connectionString,
      connectionTimeoutMillis: 30 * SECOND,
      keepAlive: true,
      application_name: 'baton',
    };
    this.#url = url;
    this.#schema = schema;
    this.#connection = connection;
    this.#pool = new pg.Pool({ ...connection, types: numbersAsNumbers, max: 8, pipeline: true });
    // The pool drops an idle connection that breaks, and the next query opens another.
    this.#pool.on('error', () => {});
    this.#changes = new ChangeSignal(this.#pool, connection, schema);
    const lock = Number.parseInt(sha256(schema).slice(0, 12), 16);
    this.#begin = {
      exclusive: `begin; select pg_advisory_xact_lock(${lock})`,
      shared: `begin; select pg_advisory_xact_lock_shared(${lock})`,
      snapshot: 'begin isolation level repeatable read read only',
    };
  }

  static async open(url: string, schema: string): Promise<PostgresEngine> {
    let firstFailure: unknown;
    for (const connectionString of urlsToTry(url)) {
      const engine = new PostgresEngine(url, connectionString, schema);
      try {
        await engine.#withClient((client) => engine.#ensureSchema(client));
        return engine;
      } catch (error) {
        await engine.close();
        if (!isAboutTls(error)) throw error;
        firstFailure ??= error;
      }
    }
    throw firstFailure;
  }

  read: Engine['read'] = (sql, parameters) =>
    this.#withClient((client) => this.#execute(client, sql, parameters));

  readTogether: Engine['readTogether'] = (queries) => readJoined(this.read, queries);

  async transact<T>(mode: TransactionMode, work: Work<T>, queries: readonly Statement[] = []) {
    for (let attempt = 1; ; attempt += 1) {
      try {
        const result = await this.#transactOnce(mode, work, queries);
        if (mode !== 'snapshot') this.#changes.announce();
        return result;
      } catch (error) {
        // Two shared writers can lock the same rows in opposite orders. The one that PostgreSQL
        // aborts is retried.
        if (codeOf(error) !== DEADLOCK || attempt === 5) throw error;
      }
    }
  }

  now(): number {
    return Math.round(performance.now() + this.#clockOffset);
  }

  changed(signal: AbortSignal): Promise<void> {
    return this.#changes.next(signal);
  }

  async backUpBeforeMigration(): Promise<void> {
    // A server's backups are its operator's, and a failed migration rolls back whole.
  }

  async close(): Promise<void> {
    await this.#changes.close();
    await this.#pool.end();
  }

  async #ensureSchema(client: pg.PoolClient): Promise<void> {
    try {
      await this.#readState(client, 'snapshot');
    } catch (error) {
      if (codeOf(error) !== UNDEFINED_TABLE) throw error;
      const create = `create schema if not exists "${this.#schema}"; ${VERSION_TABLE}`;
      await client.query(`${this.#begin.exclusive}; ${create}; commit`);
      await this.#readState(client, 'snapshot');
    }
  }

  async #transactOnce<T>(mode: TransactionMode, work: Work<T>, queries: readonly Statement[]) {
    /** Set for as long as the server may have committed. */
    let committing: { result: T; commit: SentCommit } | undefined;
    const commitOn = async (client: pg.PoolClient) => {
      const isCommitted = (await client.query('commit')).command === 'COMMIT';
      if (!isCommitted) committing = undefined;
      return isCommitted;
    };
    const runOn = async (client: pg.PoolClient) => {
      try {
        const [, { now, version, id, answers }] = await together(client, () => [
          client.query(this.#begin[mode]),
          this.#readState(client, mode, queries),
        ]);
        const writes = new WriteBuffer((sql, parameters) => this.#execute(client, sql, parameters));
        const { execute } = writes;
        const result = await work({ execute, now, schemaVersion: version, answers });
        if (id !== null) committing = { result, commit: { id, life: this.#lives.get(client) } };
        const [, isCommitted] = await together(client, () => [writes.flush(), commitOn(client)]);
        // After a failed statement, even one whose error was caught, the server rolls back silently.
        if (!isCommitted) throw new Error('The transaction was rolled back by the server');
        return result;
      } catch (error) {
        // If the connection is gone, the server has rolled back already.
        await client.query('rollback').catch(() => {});
        throw error;
      }
    };
    try {
      return await this.#withClient(runOn);
    } catch (error) {
      if (committing && (await wasCommitted(this.read, committing.commit)))
        return committing.result;
      throw error;
    }
  }

  /** Reads the time and the schema version in the same statement as the queries, and after them. */
  async #readState(
    client: pg.PoolClient,
    mode: TransactionMode,
    queries: readonly Statement[] = [],
  ) {
    const execute: Execute = (sql, parameters) => this.#execute(client, sql, parameters);
    const answers = await readJoined(execute, [...queries, stateQuery(mode)]);
    const [state] = answers.pop() as [State];
    this.#clockOffset = state.now - performance.now();
    return { ...state, answers };
  }

  async #execute(
    client: pg.PoolClient,
    text: string,
    parameters: readonly unknown[],
  ): Promise<QueryResult<unknown>> {
    const name = this.#statementName(text, parameters.length);
    const { rows, rowCount } = await client.query({ name, text, values: [...parameters] });
    return { rows, numAffectedRows: BigInt(rowCount ?? 0) };
  }

  /** A named statement is planned once a connection. Bulk statements are too varied to be worth it. */
  #statementName(text: string, parameterCount: number): string | undefined {
    const hasRoom = this.#statementNames.size < PREPARED_STATEMENTS;
    if (hasRoom && parameterCount > 0 && parameterCount < 50 && !this.#statementNames.has(text)) {
      this.#statementNames.set(text, `baton_${this.#statementNames.size}`);
    }
    return this.#statementNames.get(text);
  }

  async #connect(): Promise<pg.PoolClient> {
    try {
      return await this.#pool.connect();
    } catch (error) {
      throw this.#unreachable(error);
    }
  }

  async #withClient<T>(work: (client: pg.PoolClient) => Promise<T>): Promise<T> {
    const client = await this.#connect();
    let broken: Error | undefined;
    const noteBreak = (error: Error) => {
      broken = error;
    };
    client.on('error', noteBreak);
    try {
      await this.#prepareClient(client);
      return await work(client);
    } catch (error) {
      // Class 08 is a lost connection, 53 a server out of resources, 57 an operator's action.
      const isServerFault = /^(08|53|57|42501)/.test(codeOf(error) ?? '');
      if (error instanceof BatonError || !(broken || isServerFault)) throw error;
      broken ??= new Error(messageOf(error));
      throw this.#unreachable(error);
    } finally {
      if (!broken) client.off('error', noteBreak);
      client.release(broken);
    }
  }

  async #prepareClient(client: pg.PoolClient): Promise<void> {
    if (this.#lives.has(client)) return;
    if (!this.#hasOwnSessions) await assertOwnSession(client, this.#connection);
    this.#hasOwnSessions = true;
    // The time-out frees the workspace's lock if its holder's machine vanishes in mid-transaction.
    const { life } = await lastRow<{ life: string | null }>(
      client,
      `set search_path = "${this.#schema}"; set idle_in_transaction_session_timeout = '60s';
       select ${SERVER_LIFE} as life`,
    );
    this.#lives.set(client, life);
  }

  #unreachable(error: unknown): BatonError {
    const reason = messageOf(error) || codeOf(error);
    const failure = unavailable(
      'DATABASE_UNAVAILABLE',
      `PostgreSQL at ${maskSecrets(this.#url)} failed: ${reason}. Check BATON_DB and the server, ` +
        'then repeat the call.',
    );
    failure.cause = error;
    return failure;
  }
}

/** Sends the queries in one packet, without waiting for the answer to the first. */
function together<Queries extends Promise<unknown>[]>(
  client: pg.PoolClient,
  send: () => [...Queries],
) {
  const { stream } = client.connection;
  stream.cork();
  try {
    return Promise.all(send());
  } finally {
    stream.uncork();
  }
}

/** Runs several statements in one round trip, and returns the one row of the last. */
async function lastRow<Row>(client: pg.PoolClient, statements: string): Promise<Row> {
  const results: unknown = await client.query(statements);
  return (results as pg.QueryResult[]).at(-1)?.rows[0];
}
