import { sql } from 'kysely';
import { numberedId } from '../kernel/ids.ts';
import { compiled } from './sql.ts';
import type { Transaction } from './store.ts';

const advance = compiled((db, { name, count }: { name: string; count: number }) =>
  db
    .insertInto('counters')
    .values({ name, value: count })
    .onConflict((conflict) =>
      conflict.column('name').doUpdateSet({ value: sql`counters.value + excluded.value` }),
    )
    .returning('value'),
);

/** Takes `count` consecutive numbers from a named counter, and returns the first. */
export async function takeNumbers(tx: Transaction, name: string, count = 1): Promise<number> {
  const [row] = await advance(tx, { name, count });
  return (row?.value ?? count) - count + 1;
}

/** The next id of a series, such as `ESC-004`. */
export async function nextNumberedId(tx: Transaction, prefix: string): Promise<string> {
  return numberedId(prefix, await takeNumbers(tx, prefix));
}
