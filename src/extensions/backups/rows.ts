import { sql } from 'kysely';
import { isRecord } from '../../kernel/collections.ts';
import { readCatalogue, resumeCounting, type TableShape } from '../../store/catalogue.ts';
import type { Reader } from '../../store/sql.ts';
import type { Transaction } from '../../store/store.ts';

export type Row = Record<string, unknown>;

/** Some rows of one table. A database's contents travel as a series of these. */
export interface Page {
  table: string;
  rows: Row[];
}

/** How many rows each table has. */
export type RowCounts = Record<string, number>;

/** With the widest table, this stays well under both databases' limits on parameters. */
export const PAGE_ROWS = 200;

/** These describe the database itself or who is using it now, so they stay where they are. */
const LOCAL_TABLES = new Set(['schema_version', 'facts', 'landing_turns']);

/** The search index differs between the databases. Without its marks, it builds itself again. */
const INDEX_MARKS = 'search_marks';
const isIndex = ({ name }: TableShape) => name.startsWith('search_');

/** Whatever tables there are, so that a new one is in every backup with no change here. */
export async function tablesToCopy(reader: Reader): Promise<TableShape[]> {
  const tables = await readCatalogue(reader);
  return tables.filter((table) => !LOCAL_TABLES.has(table.name) && !isIndex(table));
}

export async function countRows(reader: Reader): Promise<RowCounts> {
  const census: RowCounts = {};
  for (const { name } of await tablesToCopy(reader)) {
    const query = sql<{ count: number }>`select count(*) as count from ${sql.id(name)}`;
    census[name] = (await query.execute(reader.db)).rows[0]?.count ?? 0;
  }
  return census;
}

/** Every row, in an order that depends only on the data. */
export async function* readPages(tx: Transaction): AsyncGenerator<Page> {
  for (const table of await tablesToCopy(tx)) {
    let last: Row | undefined;
    for (let offset = 0; ; offset += PAGE_ROWS) {
      const { rows } = await pageQuery(table, last, offset).execute(tx.db);
      if (rows.length > 0) yield { table: table.name, rows };
      if (rows.length < PAGE_ROWS) break;
      last = rows.at(-1);
    }
  }
}

function pageQuery({ name, columns, key }: TableShape, last: Row | undefined, offset: number) {
  const all = columns.map((column) => sql.id(column.name));
  const select = sql`select ${sql.join(all)} from ${sql.id(name)}`;
  if (key.length === 0) {
    const order = sql.join(all.map((column) => sql`${column} nulls first`));
    return sql<Row>`${select} order by ${order} limit ${PAGE_ROWS} offset ${offset}`;
  }
  const order = sql.join(key.map((column) => sql.id(column)));
  const position = sql.join(key.map((column) => last?.[column]));
  const onwards = last ? sql`where (${order}) > (${position})` : sql``;
  return sql<Row>`${select} ${onwards} order by ${order} limit ${PAGE_ROWS}`;
}

/** A row that the tables cannot take. Whoever supplied it says where it came from. */
export class InvalidRow extends Error {}

/** Empties the tables and fills them from the pages. */
export async function replaceRows(tx: Transaction, pages: AsyncIterable<Page>): Promise<void> {
  const copied = await tablesToCopy(tx);
  const marks = (await readCatalogue(tx)).filter(({ name }) => name === INDEX_MARKS);
  for (const { name } of [...copied, ...marks])
    await sql`delete from ${sql.id(name)}`.execute(tx.db);
  for await (const { table: name, rows } of pages) {
    const table = copied.find((candidate) => candidate.name === name);
    if (!table) throw new InvalidRow(`Baton has no table "${name}"`);
    const names = sql.join(table.columns.map((column) => sql.id(column.name)));
    const values = rows.map((row) => sql`(${sql.join(valuesOf(row, table))})`);
    await sql`insert into ${sql.id(name)} (${names}) values ${sql.join(values)}`
      .execute(tx.db)
      .catch((error: unknown) => {
        throw breaksConstraint(error) ? new InvalidRow(`in ${name}, ${error.message}`) : error;
      });
  }
  for (const table of copied) await resumeCounting(tx, table);
  // PostgreSQL plans queries from its old statistics until the new rows are analysed.
  if (tx.kind === 'postgres')
    await sql`analyze ${sql.join(copied.map(({ name }) => sql.id(name)))}`.execute(tx.db);
}

const FITS = {
  text: (value: unknown) => typeof value === 'string' && !value.includes('\0'),
  integer: Number.isSafeInteger,
  real: Number.isFinite,
};

/** SQLite would store any value in any column, and the fault would show much later. */
function valuesOf(row: Row, { name, columns }: TableShape): unknown[] {
  if (Object.keys(row).length > columns.length) {
    const stray = Object.keys(row).find((key) => !columns.some((column) => column.name === key));
    throw new InvalidRow(`${name} has no column "${stray}"`);
  }
  return columns.map((column) => {
    const value = row[column.name];
    if (value === null || FITS[column.type](value)) return value;
    throw new InvalidRow(`a row of ${name} has no ${column.type} for "${column.name}"`);
  });
}

const SQLITE_CONSTRAINT = 19;

/** PostgreSQL's classes 22 and 23 are bad data and broken constraints. */
function breaksConstraint(error: unknown): error is { message: string } {
  if (!isRecord(error)) return false;
  return (Number(error.errcode) & 0xff) === SQLITE_CONSTRAINT || /^2[23]/.test(String(error.code));
}
