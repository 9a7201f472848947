import type { Context } from '../../../engine/context.ts';
import { batches, unique } from '../../../kernel/collections.ts';
import { fromJson } from '../../../store/json.ts';
import type { RecordKind } from '../../../store/schema/knowledge.ts';
import type { Db } from '../../../store/sql.ts';
import { INDEX_BATCH, marksOf, setMark, updatePassages } from './passages.ts';
import { RECORD_SOURCES, type RecordSource } from './record-sources.ts';

const NO_PLACE = '';

/**
 * Catches up with the events since the last search. Indexing waits for a search to need it, so that
 * adding, claiming and completing tasks pay nothing for it.
 */
export async function indexRecords(ctx: Context, kinds: readonly RecordKind[]): Promise<void> {
  const { db } = ctx.store;
  const marks = await marksOf(ctx.store, { place: NO_PLACE });
  const behind = new Map<RecordKind, number | undefined>();
  for (const kind of kinds) {
    const mark = marks.find((one) => one.kind === kind);
    const seen = mark && Number(mark.value);
    const news = eventsAfter(db, RECORD_SOURCES[kind], seen ?? 0)
      .select('id')
      .limit(1);
    if (seen === undefined || (await news.executeTakeFirst())) behind.set(kind, seen);
  }
  if (behind.size === 0) return;

  // Read the latest id in a write transaction, when no other writer is running, because events may
  // commit out of the order of their ids.
  const latest = await ctx.write((tx) => latestEvent(tx.db));
  for (const [kind, seen] of behind) {
    const source = RECORD_SOURCES[kind];
    const refs =
      seen === undefined ? await everyRef(db, kind) : await changedRefs(db, source, seen);
    let done = 0;
    for (const batch of batches(refs, INDEX_BATCH)) {
      await ctx.write(async (tx) =>
        updatePassages(tx, kind, batch, await source.read(tx.db, batch)),
      );
      done += batch.length;
      if (refs.length > INDEX_BATCH)
        ctx.progress({ message: `Indexing ${kind}s`, done, total: refs.length });
    }
  }
  await ctx.write(async (tx) => {
    for (const kind of behind.keys()) {
      await setMark(tx, { place: NO_PLACE, kind, value: String(latest) });
    }
  });
}

async function latestEvent(db: Db): Promise<number> {
  const query = db.selectFrom('events').select('id').orderBy('id', 'desc').limit(1);
  return (await query.executeTakeFirst())?.id ?? 0;
}

function eventsAfter(db: Db, source: RecordSource, seen: number) {
  return db.selectFrom('events').where('type', 'in', source.changedBy).where('id', '>', seen);
}

async function changedRefs(db: Db, source: RecordSource, seen: number): Promise<string[]> {
  const { namedIn } = source;
  const events = eventsAfter(db, source, seen).distinct();
  if (typeof namedIn === 'string') {
    return (await events.select(namedIn).execute()).flatMap((row) => row[namedIn] ?? []);
  }
  const rows = await events.select('data').execute();
  return unique(rows.map(({ data }) => String(fromJson(data)[namedIn.field])));
}

/**
 * The id of every record, and of every indexed record, because a restore can leave the index with
 * records that no longer exist.
 */
async function everyRef(db: Db, kind: RecordKind): Promise<string[]> {
  const indexed = db.selectFrom('search_passages').select('ref as id').where('kind', '=', kind);
  const rows = [...(await RECORD_SOURCES[kind].all(db)), ...(await indexed.execute())];
  return unique(rows.map(({ id }) => id));
}
