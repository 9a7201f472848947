import type { Tx } from '../../../engine/context.ts';
import { batches } from '../../../kernel/collections.ts';
import { sha256 } from '../../../kernel/ids.ts';
import { head } from '../../../kernel/text.ts';
import { type Json, toJson } from '../../../store/json.ts';
import type { MarkRow, SearchKind } from '../../../store/schema/knowledge.ts';
import { compiled } from '../../../store/sql.ts';
import { textSearch, type WordIndex } from '../../../store/text-search.ts';
import { wordsToIndex } from './words.ts';

const LONGEST_PASSAGE = 12_000;

/** The documents in one transaction. A single batch is over too soon to report progress on. */
export const INDEX_BATCH = 200;

/** Something to be found. */
export interface Document {
  ref: string;
  title: string;
  /** Further words that name it, such as its id and its tags. */
  keywords: string;
  body: string;
  /** The line of its file on which the body starts. */
  line?: number;
}

export function versionOf({ title, keywords, body, line }: Document): string {
  return sha256(JSON.stringify([title, keywords, body, line])).slice(0, 20);
}

/** Cuts before a heading where it can, else at the end of a line or of a word. */
function* passagesOf({ body, line = 1 }: Document) {
  let rest = body;
  while (rest.length > LONGEST_PASSAGE) {
    const room = head(rest, LONGEST_PASSAGE) || rest.slice(0, LONGEST_PASSAGE);
    const breaks = ['\n#', '\n', ' '].map((mark) => room.lastIndexOf(mark) + 1);
    const part = room.slice(
      0,
      breaks.find((at) => at > LONGEST_PASSAGE / 2),
    );
    yield { body: part, line };
    line += part.split('\n').length - 1;
    rest = rest.slice(part.length);
  }
  yield { body: rest, line };
}

function indexesOf(kind: SearchKind): WordIndex[] {
  return kind === 'memory' ? ['search_words', 'search_memory_words'] : ['search_words'];
}

/**
 * Brings the passages of some refs into line: the documents are added unless they are there, and
 * other versions go unless they are still in use.
 */
export async function updatePassages(
  tx: Tx,
  kind: SearchKind,
  refs: readonly string[],
  documents: readonly Document[],
  inUse: readonly { ref: string; version: string }[] = [],
): Promise<void> {
  const keyOf = ({ ref, version }: { ref: string; version: string }) => `${version} ${ref}`;
  const wanted = documents.map((document) => ({ ...document, version: versionOf(document) }));
  const stored = await tx.db
    .selectFrom('search_passages')
    .select(['id', 'ref', 'version'])
    .where('kind', '=', kind)
    .where('ref', 'in', refs)
    .execute();
  const kept = new Set([...wanted, ...inUse].map(keyOf));
  for (const stale of batches(stored.filter((row) => !kept.has(keyOf(row))).map(({ id }) => id))) {
    await tx.db.deleteFrom('search_passages').where('id', 'in', stale).execute();
    for (const index of indexesOf(kind)) await textSearch(tx).remove(index, stale);
  }
  const present = new Set(stored.map(keyOf));
  await addPassages(
    tx,
    kind,
    wanted.filter((document) => !present.has(keyOf(document))),
  );
}

async function addPassages(
  tx: Tx,
  kind: SearchKind,
  documents: (Document & { version: string })[],
) {
  if (documents.length === 0) return;
  const { last } = await tx.db
    .selectFrom('search_passages')
    .select(({ fn }) => fn.max<number | null>('id').as('last'))
    .executeTakeFirstOrThrow();
  const passages = documents
    .flatMap((document) => [...passagesOf(document)].map((part) => ({ ...document, ...part })))
    .map((passage, index) => ({ ...passage, kind, id: (last ?? 0) + index + 1 }));
  for (const batch of batches(passages, 100)) {
    const rows = batch.map(({ keywords: _keywords, ...row }) => row);
    await tx.db.insertInto('search_passages').values(rows).execute();
    const words = batch.map(({ id, title, keywords, body }) => ({
      id,
      kind,
      name: wordsToIndex(`${title} ${head(keywords, 2000)}`),
      body: wordsToIndex(body),
    }));
    for (const index of indexesOf(kind)) await textSearch(tx).add(index, words);
  }
}

export const marksOf = compiled((db, { place }: { place: string }) =>
  db.selectFrom('search_marks').selectAll().where('place', '=', place),
);

export async function setMark(tx: Tx, mark: Omit<MarkRow, 'watched'>, paths: string[] = []) {
  const watched: Json<string[]> = toJson(paths);
  await tx.db
    .insertInto('search_marks')
    .values({ ...mark, watched })
    .onConflict((conflict) =>
      conflict.columns(['place', 'kind']).doUpdateSet({ value: mark.value, watched }),
    )
    .execute();
}
