import {
  type Compilable,
  type CompiledQuery,
  type DatabaseConnection,
  DummyDriver,
  Kysely,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
  type QueryResult,
  type SelectQueryBuilder,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
} from 'kysely';
import type { DatabaseKind, Execute } from './engines/engine.ts';
import type { Tables } from './schema/index.ts';

export type Db = Kysely<Tables>;

/** Somewhere to run queries: the store for a plain read, or a transaction. */
export interface Reader {
  readonly kind: DatabaseKind;
  readonly db: Db;
  readonly execute: Execute;
}

/** Kysely only builds and types the queries. Connections and transactions are the engine's. */
class EngineDriver extends DummyDriver {
  readonly #connection: DatabaseConnection;

  constructor(execute: Execute) {
    super();
    this.#connection = {
      executeQuery: <Row>({ sql, parameters }: CompiledQuery) =>
        execute(sql, parameters) as Promise<QueryResult<Row>>,
      streamQuery: () => {
        throw new Error('Read in pages instead of streaming');
      },
    };
  }

  override async acquireConnection(): Promise<DatabaseConnection> {
    return this.#connection;
  }
}

const DIALECTS = {
  sqlite: [SqliteAdapter, SqliteQueryCompiler, SqliteIntrospector],
  postgres: [PostgresAdapter, PostgresQueryCompiler, PostgresIntrospector],
} as const;

export function queryBuilder(kind: DatabaseKind, execute: Execute): Db {
  const [Adapter, Compiler, Introspector] = DIALECTS[kind];
  return new Kysely<Tables>({
    dialect: {
      createAdapter: () => new Adapter(),
      createQueryCompiler: () => new Compiler(),
      createIntrospector: (db) => new Introspector(db),
      createDriver: () => new EngineDriver(execute),
    },
  });
}

class Placeholder {
  readonly name: string;

  constructor(name: string) {
    this.name = name;
  }
}

const placeholders = new Proxy({}, { get: (_target, name) => new Placeholder(String(name)) });

/**
 * A query that is built once and then only given its values, for paths that run on every call.
 * `build` receives placeholders, so it must pass each value on untouched and not branch on one.
 */
export function compiled<Values extends object, Row>(
  build: (db: Db, values: Values, kind: DatabaseKind) => Compilable<Row>,
): (reader: Reader, values: Values) => Promise<Row[]> {
  const queries: Partial<Record<DatabaseKind, CompiledQuery<Row>>> = {};
  return async (reader, values) => {
    const { kind } = reader;
    queries[kind] ??= build(reader.db, placeholders as Values, kind).compile();
    const { sql, parameters } = queries[kind];
    const bound = parameters.map((parameter) =>
      parameter instanceof Placeholder ? values[parameter.name as keyof Values] : parameter,
    );
    return (await reader.execute(sql, bound)).rows as Row[];
  };
}

/** Row locks for shared writers. SQLite has none and needs none, as it runs one writer at a time. */
export function lockingRows<Table extends keyof Tables, Row>(
  query: SelectQueryBuilder<Tables, Table, Row>,
  kind: DatabaseKind,
  whenLocked: 'wait' | 'skip' = 'wait',
): SelectQueryBuilder<Tables, Table, Row> {
  if (kind === 'sqlite') return query;
  return whenLocked === 'skip' ? query.forUpdate().skipLocked() : query.forUpdate();
}
