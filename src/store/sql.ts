import {
  type Compilable,
  type CompiledQuery,
  createQueryId,
  type DatabaseConnection,
  type DefaultQueryCompiler,
  DummyDriver,
  Kysely,
  type LimitNode,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
  type QueryResult,
  type RootOperationNode,
  type SelectQueryBuilder,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
  ValueNode,
} from 'kysely';
import type { DatabaseKind, Execute, Statement } from './engines/engine.ts';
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

/** A reader that makes its query builder only if it is used, which compiled queries seldom do. */
export class LazyReader implements Reader {
  readonly kind: DatabaseKind;
  readonly execute: Execute;
  #db: Db | undefined;

  constructor(kind: DatabaseKind, execute: Execute) {
    this.kind = kind;
    this.execute = execute;
  }

  get db(): Db {
    this.#db ??= queryBuilder(this.kind, this.execute);
    return this.#db;
  }
}

class Placeholder {
  readonly name: string;

  constructor(name: string) {
    this.name = name;
  }
}

const placeholders = new Proxy({}, { get: (_target, name) => new Placeholder(String(name)) });

/**
 * Writes every value but a placeholder into the query's text. SQLite plans a statement anew on each
 * run if a parameter could change the plan, and PostgreSQL uses a partial index in a
 * prepared statement only if its text shows that the index applies.
 */
function withConstantsInText(Compiler: typeof DefaultQueryCompiler): typeof DefaultQueryCompiler {
  return class extends Compiler {
    protected override appendValue(value: unknown): void {
      if (value instanceof Placeholder) super.appendValue(value);
      else this.appendImmediateValue(value);
    }

    /** SQLite looks at the value of a bare parameter here, but not into a sum. */
    protected override visitLimit(node: LimitNode): void {
      super.visitLimit(node);
      if (ValueNode.is(node.limit) && node.limit.value instanceof Placeholder) this.append(' + 0');
    }
  };
}

const COMPILERS = {
  sqlite: withConstantsInText(SqliteQueryCompiler),
  postgres: withConstantsInText(PostgresQueryCompiler),
};

/** A query with its values, ready to be run together with others. */
export type Lookup = (reader: Reader) => Statement;

export interface Query<Values, Row> {
  (reader: Reader, values: Values): Promise<Row[]>;
  lookup(values: Values): Lookup;
  /** For a write whose result is not wanted. If it fails, so may a later statement in its place. */
  send(tx: Reader, values: Values): Promise<unknown>;
}

/**
 * A query that is built once and then only given its values, for paths that run on every call.
 * `build` receives placeholders, so it must pass each value on untouched and not branch on one.
 */
export function compiled<Values extends object, Row>(
  build: (
    db: Db,
    values: Values,
    kind: DatabaseKind,
  ) => Compilable<Row> & { toOperationNode(): RootOperationNode },
): Query<Values, Row> {
  const queries: Partial<Record<DatabaseKind, CompiledQuery>> = {};
  const bind = (reader: Reader, values: Values): Statement => {
    const { kind } = reader;
    queries[kind] ??= new COMPILERS[kind]().compileQuery(
      build(reader.db, placeholders as Values, kind).toOperationNode(),
      createQueryId(),
    );
    const { sql, parameters } = queries[kind];
    return {
      sql,
      parameters: (parameters as Placeholder[]).map(({ name }) => values[name as keyof Values]),
    };
  };
  const run = async (reader: Reader, values: Values) => {
    const { sql, parameters } = bind(reader, values);
    return (await reader.execute(sql, parameters)).rows as Row[];
  };
  const lookup = (values: Values) => (reader: Reader) => bind(reader, values);
  const send = (tx: Reader, values: Values) => {
    const { sql, parameters } = bind(tx, values);
    return tx.execute(sql, parameters, true);
  };
  return Object.assign(run, { lookup, send });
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
