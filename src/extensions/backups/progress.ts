import { setImmediate } from 'node:timers/promises';
import type { Context } from '../../engine/context.ts';
import { sum } from '../../kernel/collections.ts';
import { refused } from '../../kernel/errors.ts';
import type { Page, RowCounts } from './rows.ts';

/** Fewer rows than this are copied too quickly for a progress message to be read. */
const FEWEST_ROWS_FOR_PROGRESS = 5000;

export function summarise(census: RowCounts) {
  return { tasks: census.tasks ?? 0, events: census.events ?? 0, rows: sum(Object.values(census)) };
}

/** Passes pages on, shows how far they have got, and stops when the caller gives up. */
export async function* withProgress(
  ctx: Context,
  message: string,
  census: RowCounts,
  pages: AsyncIterable<Page>,
) {
  const total = summarise(census).rows;
  let done = 0;
  for await (const page of pages) {
    yield page;
    done += page.rows.length;
    if (total >= FEWEST_ROWS_FOR_PROGRESS) ctx.progress({ message, done, total });
    // SQLite's calls are synchronous, so yield to the event loop to let signals and other calls
    // run.
    await setImmediate();
    if (ctx.signal.aborted) throw refused('INTERRUPTED', 'Interrupted. Nothing was changed.');
  }
}
