import type { QueryResult } from 'kysely';

export type DatabaseKind = 'sqlite' | 'postgres';

/** A write that `canWait` may be held back to go with a later statement, and then has no result. */
export type Execute = (
  sql: string,
  parameters: readonly unknown[],
  canWait?: boolean,
) => Promise<QueryResult<unknown>>;

export interface Statement {
  sql: string;
  parameters: readonly unknown[];
}

/**
 * `exclusive` writers take turns, so they need no further thought about races. `shared` writers may
 * overlap with each other on PostgreSQL, and must lock the rows that they depend on.
 */
export type WriteMode = 'exclusive' | 'shared';

/** A `snapshot` only reads, sees one moment throughout, and holds up no writer. */
export type TransactionMode = WriteMode | 'snapshot';

interface OpenTransaction {
  execute: Execute;
  /** The database's time when the transaction acquired its lock. */
  now: number;
  schemaVersion: number;
  /** The rows of each query that the transaction was opened with. */
  answers: unknown[][];
}

export type Work<T> = (open: OpenTransaction) => Promise<T>;

/** Everything in which SQLite and PostgreSQL differ, apart from column types and text search. */
export interface Engine {
  /** Runs one statement that only reads. */
  read: Execute;
  /** Runs several queries as one statement, and returns the rows of each. */
  readTogether(queries: readonly Statement[]): Promise<unknown[][]>;
  /** Commits when the work resolves, and rolls back when it rejects. The queries run first. */
  transact<T>(mode: TransactionMode, work: Work<T>, queries?: readonly Statement[]): Promise<T>;
  /** The database's time, as last observed and advanced since. */
  now(): number;
  /** Resolves soon after anybody commits, or when the signal aborts. May resolve for nothing. */
  changed(signal: AbortSignal): Promise<void>;
  /** Keeps a copy from before a migration, where the database is Baton's to copy. */
  backUpBeforeMigration(version: number): Promise<void>;
  close(): Promise<void>;
}

export const VERSION_TABLE = `create table if not exists schema_version (version integer not null)`;
export const READ_VERSION = 'select coalesce(max(version), 0) as version from schema_version';

/** The table that a statement writes, if it is plainly a write to one. */
export function tableWrittenBy(sql: string): string | undefined {
  return /^(?:update|insert into|delete from) "(\w+)"/.exec(sql)?.[1];
}
