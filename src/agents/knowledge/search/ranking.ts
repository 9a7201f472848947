import type { Context } from '../../../engine/context.ts';
import { batches, unique } from '../../../kernel/collections.ts';
import { FILE_KINDS, type SearchKind } from '../../../store/schema/knowledge.ts';
import type { Reader } from '../../../store/sql.ts';
import { type Scored, type Term, textSearch } from '../../../store/text-search.ts';
import { placeOf } from './file-index.ts';

/** How many passages each way of matching may put forward. It bounds the cost of a common word. */
const CANDIDATES = 200;

/** What was written to be remembered comes before the record of how it came about. */
const WEIGHTS: Partial<Record<SearchKind, number>> = { memory: 1.25, log: 0.8, archive: 0.8 };

/** A document, by its best passage. */
export interface Hit extends Scored {
  kind: SearchKind;
  ref: string;
  path: string | null;
}

export async function rankMemories(ctx: Context, words: string[], most: number): Promise<Hit[]> {
  const terms = words.map((word) => ({ word }));
  const scored = await textSearch(ctx.store).score('search_memory_words', terms);
  return toHits(ctx, scored.slice(0, most));
}

/** `isPartial` says that some word was too common for all that have it to be ranked. */
export async function rank(ctx: Context, words: string[], kinds?: readonly SearchKind[]) {
  const index = textSearch(ctx.store);
  const latest = (terms: Term[], inName = false, among = kinds) =>
    index.latest({ terms, inName, kinds: among, limit: CANDIDATES });

  const terms: Term[] = [];
  const found: number[][] = [];
  for (const word of words) {
    const whole = await latest([{ word }]);
    // A word that is nowhere to be found may be the start of one, as "auth" is.
    const term = { word, isPrefix: whole.length === 0 && word.length >= 3 };
    const ids = term.isPrefix ? await latest([term]) : whole;
    if (ids.length === 0) continue;
    terms.push(term);
    found.push(ids);
  }
  if (terms.length === 0) return { hits: [], isPartial: false };

  // Also rank older passages that contain all the words, and older memories.
  const isPartial = found.some((ids) => ids.length === CANDIDATES);
  if (isPartial) found.push(await latest(terms), await latest(terms, true));
  if (isPartial && kinds?.includes('memory') !== false) {
    const memories = await index.score('search_memory_words', terms);
    found.push(memories.slice(0, CANDIDATES).map(({ id }) => id));
  }
  const scored = await index.score('search_words', terms, unique(found.flat()));
  return { hits: await toHits(ctx, isPartial ? scored.slice(0, CANDIDATES) : scored), isPartial };
}

/**
 * Keeps the best passage of each document, and leaves out versions of files that exist only in
 * other worktrees.
 */
async function toHits(ctx: Context, scored: Scored[]): Promise<Hit[]> {
  const scores = new Map(scored.map(({ id, score }) => [id, score]));
  const hits: Hit[] = [];
  for (const ids of batches([...scores.keys()])) {
    for (const row of await locate(ctx.store, placeOf(ctx), ids)) {
      if (row.path === null && FILE_KINDS.some((kind) => kind === row.kind)) continue;
      hits.push({ ...row, score: (scores.get(row.id) ?? 0) * (WEIGHTS[row.kind] ?? 1) });
    }
  }
  const best = new Map<string, Hit>();
  for (const hit of hits.sort((a, b) => b.score - a.score || b.id - a.id)) {
    const key = `${hit.kind} ${hit.ref}`;
    if (!best.has(key)) best.set(key, hit);
  }
  return [...best.values()];
}

function locate(reader: Reader, place: string, ids: number[]) {
  return reader.db
    .selectFrom('search_passages as passage')
    .leftJoin('search_files as file', (join) =>
      join
        .onRef('file.kind', '=', 'passage.kind')
        .onRef('file.ref', '=', 'passage.ref')
        .onRef('file.version', '=', 'passage.version')
        .on('file.place', '=', place),
    )
    .select(['passage.id', 'passage.kind', 'passage.ref', 'file.path'])
    .where('passage.id', 'in', ids)
    .execute();
}

/** The hits with their text. One that another process has just replaced is left out. */
export async function withText(reader: Reader, hits: Hit[]) {
  const found = [];
  for (const batch of batches(hits)) {
    const ids = batch.map(({ id }) => id);
    const passages = reader.db.selectFrom('search_passages').selectAll();
    const rows = await passages.where('id', 'in', ids).execute();
    for (const hit of batch) {
      const row = rows.find(({ id, ref }) => id === hit.id && ref === hit.ref);
      if (row) found.push({ ...row, ...hit });
    }
  }
  return found;
}
