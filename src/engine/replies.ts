import { isRecord } from '../kernel/collections.ts';
import { maskData } from '../kernel/secrets.ts';
import { clip, head } from '../kernel/text.ts';
import type { Caller } from './caller.ts';
import type { Context } from './context.ts';
import type { Reply } from './feature.ts';

/** Room for a reply's totals, cursor and warnings. */
const ENVELOPE = 600;

/** How many characters of content the caller can take in one reply. It may be infinite. */
export function roomInReply(ctx: Context): number {
  return ctx.caller.replyLimit - ENVELOPE;
}

/**
 * A viewer's token is for a screen on the wall, so it gets credentials masked. Every reply passes
 * through this; a handler needs it only before it cuts the start off a text.
 */
export function maskForViewer<Data>({ role }: Pick<Caller, 'role'>, data: Data): Data {
  return role === 'viewer' ? maskData(data) : data;
}

/** As much of a long text, from an offset, as fits in a reply beside the given other fields. */
export function takeText(ctx: Context, whole: string, offset: number, beside: unknown = {}) {
  const text = maskForViewer(ctx.caller, whole);
  const room = Math.max(200, roomInReply(ctx) - JSON.stringify(beside).length);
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
