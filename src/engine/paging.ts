import { type SelectQueryBuilder, type SqlBool, sql } from 'kysely';
import * as z from 'zod';
import { invalidArgument } from '../kernel/errors.ts';
import type { Context } from './context.ts';
import { roomInReply } from './replies.ts';

/** The arguments of every list. */
export const pageArguments = {
  limit: z.int().min(1).max(10_000).default(50).describe('The most items to return.'),
  cursor: z.string().optional().describe('The next_cursor of the previous page.'),
};

/** The fields of every list, beside its items. */
export const pageFields = {
  total: z.number().describe('How many items match, on all pages.'),
  next_cursor: z.string().nullable(),
};

export interface PageRequest {
  limit: number;
  cursor?: string | undefined;
  /** Something else in the reply. It takes its room first, and may leave none for items. */
  beside?: unknown;
}

/** Rows in a fixed order that can be read a part at a time. `byKey` and `byOffset` make one. */
export interface Listing<Row> {
  count(): Promise<number>;
  /** `after` is the numbers in the cursor, and is empty for the first page. */
  read(after: number[], limit: number): Promise<readonly Row[]>;
  /** The cursor that goes on after a row. Without this, a cursor is the number of rows to skip. */
  cursorAfter?(row: Row): string;
}

/**
 * One page of a list: as many rows as the limit allows and the caller's reply has room for, each as
 * `view` shows it. An item too large for any reply gets a page to itself, so a walk always ends.
 */
export async function readPage<Row, Item>(
  ctx: Context,
  { limit, cursor, beside }: PageRequest,
  source: Listing<Row> | readonly Row[],
  view: (row: Row) => Item | Promise<Item>,
): Promise<{ total: number; items: Item[]; next_cursor: string | null }> {
  const listing = 'read' in source ? source : fromArray(source);
  const after = parseCursor(cursor);
  // The one row beyond the limit shows whether another page follows.
  const rows = await listing.read(after, limit + 1);
  const total = await listing.count();

  const items: Item[] = [];
  let room = roomInReply(ctx) - (beside === undefined ? 0 : sizeOf(beside));
  for (const row of rows.slice(0, limit)) {
    const item = await view(row);
    if (Number.isFinite(room)) room -= sizeOf(item);
    if (room < 0 && (items.length > 0 || beside !== undefined)) break;
    items.push(item);
  }
  if (items.length === rows.length) return { total, items, next_cursor: null };

  const last = rows[items.length - 1];
  if (last === undefined) return { total, items, next_cursor: cursor ?? '0' };
  const [skipped = 0] = after;
  const next_cursor = listing.cursorAfter?.(last) ?? String(skipped + items.length);
  return { total, items, next_cursor };
}

/**
 * A query's rows in the order of a unique, numeric column, whose last value is the cursor. Rows that
 * are added between two pages cannot make another row repeat, as they can with `byOffset`.
 */
export function byKey<Tables, From extends keyof Tables, Row>(
  query: SelectQueryBuilder<Tables, From, Row>,
  key: keyof Row & string,
  direction: 'asc' | 'desc',
): Listing<Row> {
  const column = sql.ref(key);
  const ordered = query.clearOrderBy().orderBy(column, direction);
  const follows = (last: number) =>
    direction === 'asc' ? sql<SqlBool>`${column} > ${last}` : sql<SqlBool>`${column} < ${last}`;
  return {
    count: () => countRows(query),
    read: ([last], limit) =>
      (last === undefined ? ordered : ordered.where(follows(last))).limit(limit).execute(),
    cursorAfter: (row) => String(row[key]),
  };
}

/** A query's rows in its own order, which must have no ties. */
export function byOffset<Tables, From extends keyof Tables, Row>(
  query: SelectQueryBuilder<Tables, From, Row>,
): Listing<Row> {
  return {
    count: () => countRows(query),
    read: ([skipped = 0], limit) => query.limit(limit).offset(skipped).execute(),
  };
}

/** How many rows a query with no grouping matches. */
export async function countRows<Tables, From extends keyof Tables, Row>(
  query: SelectQueryBuilder<Tables, From, Row>,
): Promise<number> {
  const counting = query.clearSelect().clearOrderBy().select(sql`count(*)`.as('total'));
  return (await counting.$castTo<{ total: number }>().executeTakeFirstOrThrow()).total;
}

function fromArray<Row>(rows: readonly Row[]): Listing<Row> {
  return {
    count: async () => rows.length,
    read: async ([skipped = 0], limit) => rows.slice(skipped, skipped + limit),
  };
}

/** A cursor is one or more numbers joined by dots. */
function parseCursor(cursor: string | undefined): number[] {
  if (cursor === undefined) return [];
  if (/^\d{1,15}(\.\d{1,15})*$/.test(cursor)) return cursor.split('.').map(Number);
  throw invalidArgument('cursor', 'must be the next_cursor of an earlier page.');
}

/** The characters that a value takes in a JSON list, with its comma. */
function sizeOf(value: unknown): number {
  return JSON.stringify(value).length + 1;
}
