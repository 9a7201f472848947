import { setImmediate } from 'node:timers/promises';
import type { Context } from '../../engine/context.ts';
import { sum } from '../../kernel/collections.ts';
import { refused } from '../../kernel/errors.ts';
import type { Census, Page } from './rows.ts';

/** Fewer rows than this are done before anybody could read about it. */
const WORTH_SHOWING = 5000;

export function summarise(census: Census) {
  return { tasks: census.tasks ?? 0, events: census.events ?? 0, rows: sum(Object.values(census)) };
}

/** Passes pages on, shows how far they have got, and stops when the caller gives up. */
export async function* watched(
  ctx: Context,
  message: string,
  census: Census,
  pages: AsyncIterable<Page>,
) {
  const total = summarise(census).rows;
  let done = 0;
  for await (const page of pages) {
    yield page;
    done += page.rows.length;
    if (total >= WORTH_SHOWING) ctx.progress({ message, done, total });
    // SQLite answers without the event loop, which signals and other calls are waiting on.
    await setImmediate();
    if (ctx.signal.aborted) throw refused('INTERRUPTED', 'Interrupted. Nothing was changed.');
  }
}
