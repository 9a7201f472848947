import { sql } from 'kysely';
import { requireTask } from '../../../core/tasks/api.ts';
import { BatonError } from '../../../kernel/errors.ts';
import { RECORD_KINDS, type SearchKind } from '../../../store/schema/knowledge.ts';
import type { Reader } from '../../../store/sql.ts';
import type { Hit } from './ranking.ts';

/** Puts first what the query is the id of. By its words alone, a mention of it could rank higher. */
export async function withNamedFirst(
  reader: Reader,
  query: string,
  kinds: readonly SearchKind[] | undefined,
  hits: Hit[],
): Promise<Hit[]> {
  const wanted = RECORD_KINDS.filter((kind) => kinds?.includes(kind) ?? true);
  if (/\s/.test(query) || wanted.length === 0) return hits;
  const refs = [query, query.toUpperCase(), ...(await tasksNamed(reader, query))];
  const rows = await reader.db
    .selectFrom('search_passages')
    .select(['kind', 'ref', sql<number>`min(id)`.as('id')])
    .where('kind', 'in', wanted)
    .where('ref', 'in', refs)
    .groupBy(['kind', 'ref'])
    .orderBy('id')
    .execute();
  const others = hits.filter(
    (hit) => !rows.some(({ kind, ref }) => kind === hit.kind && ref === hit.ref),
  );
  return [
    ...rows.map((row) => ({ ...row, path: null, score: Number.POSITIVE_INFINITY })),
    ...others,
  ];
}

/** A task is also known by its id in the tracker that it was imported from. */
async function tasksNamed(reader: Reader, query: string): Promise<string[]> {
  try {
    return [(await requireTask(reader, query)).id];
  } catch (error) {
    if (error instanceof BatonError) return [];
    throw error;
  }
}
