import * as z from 'zod';
import { isRecord } from '../kernel/collections.ts';
import { invalidArgument } from '../kernel/errors.ts';
import { clip, head } from '../kernel/text.ts';
import type { Context } from './context.ts';
import type { Reply } from './feature.ts';

/** Room for a reply's totals, cursor and warnings. */
const ENVELOPE = 600;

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

/** Reads a cursor that is one or more numbers joined by dots. */
export function readCursor(cursor: string | undefined): number[] {
  if (cursor === undefined) return [];
  if (/^\d{1,15}(\.\d{1,15})*$/.test(cursor)) return cursor.split('.').map(Number);
  throw invalidArgument('cursor', 'must be the next_cursor of an earlier page.');
}

/**
 * Cuts a page to the limit, and to what the caller can take. Fetch one item more than the limit, so
 * that this can tell whether another page follows.
 */
export function takePage<Item>(
  ctx: Context,
  fetched: readonly Item[],
  limit: number,
  cursorAfter: (item: Item, index: number) => string | number,
): { items: Item[]; next_cursor: string | null } {
  const items: Item[] = [];
  let room = ctx.caller.replyLimit - ENVELOPE;
  for (const item of fetched.slice(0, limit)) {
    if (Number.isFinite(room)) room -= JSON.stringify(item).length + 1;
    if (room < 0 && items.length > 0) break;
    items.push(item);
  }
  const last = items.at(-1);
  const hasMore = last !== undefined && items.length < fetched.length;
  return { items, next_cursor: hasMore ? String(cursorAfter(last, items.length - 1)) : null };
}

/** As much of a long text, from an offset, as fits in a reply beside the given other fields. */
export function takeText(ctx: Context, text: string, offset: number, beside: unknown = {}) {
  const room = Math.max(200, ctx.caller.replyLimit - ENVELOPE - JSON.stringify(beside).length);
  let part = head(text.slice(offset), room);
  // Escapes make JSON longer than its text.
  while (JSON.stringify(part).length > room) part = head(part, Math.floor(part.length * 0.9));
  const end = offset + part.length;
  return { text: part, next_offset: end < text.length ? end : null };
}

/** The last resort for a result that is too long: its longest texts and lists are cut until it fits. */
export function fitReply(reply: Reply, limit: number): Reply {
  if (!Number.isFinite(limit) || JSON.stringify(reply).length < limit) return reply;
  const shortened = `Long values were cut to fit ${limit} characters; the baton command shows all.`;
  for (let most = limit; most > 20; most = Math.floor(most * 0.8)) {
    const cut = { ...shortenRecord(reply, most, Number.POSITIVE_INFINITY), shortened };
    if (JSON.stringify(cut).length < limit) return cut;
  }
  return { shortened };
}

function shorten(value: unknown, most: number): unknown {
  const mostItems = Math.ceil(most / 40);
  if (typeof value === 'string') return clip(value, Math.max(most, 60));
  if (Array.isArray(value)) return value.slice(0, mostItems).map((item) => shorten(item, most));
  return isRecord(value) ? shortenRecord(value, most, Math.max(mostItems, 40)) : value;
}

function shortenRecord(record: Reply, most: number, mostKeys: number): Reply {
  const entries = Object.entries(record).slice(0, mostKeys);
  return Object.fromEntries(entries.map(([key, value]) => [key, shorten(value, most)]));
}
