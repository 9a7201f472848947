import { type RawBuilder, sql } from 'kysely';
import type { Reader } from './sql.ts';

export type WordIndex = 'search_words' | 'search_memory_words';

/** Words here hold only letters and digits, so that both databases split and stem them alike. */
export interface IndexedWords {
  id: number;
  kind: string;
  name: string[];
  body: string[];
}

export interface Term {
  word: string;
  isPrefix?: boolean;
}

/** Asks for the latest passages that have all of the terms. */
export interface Probe {
  terms: readonly Term[];
  inName?: boolean;
  kinds?: readonly string[] | undefined;
  limit: number;
}

export interface Scored {
  id: number;
  score: number;
}

interface Dialect {
  insert(index: WordIndex, rows: readonly IndexedWords[]): RawBuilder<unknown>;
  key: string;
  latest(probe: Probe): RawBuilder<{ id: number }>;
  /**
   * BM25 of the name plus BM25 of the whole. A mere weight on the name would do little, as BM25 soon
   * stops counting repeats, and a word that most texts use may still be rare in their names.
   */
  score(index: WordIndex, terms: readonly Term[], among?: readonly number[]): RawBuilder<Scored>;
}

const phrase = ({ word, isPrefix }: Term) => `"${word}"${isPrefix ? '*' : ''}`;

/** The tokenizer would take the underscore in a kind for a space. */
const kindToken = (kind: string) => kind.replaceAll('_', '');

const sqlite: Dialect = {
  key: 'rowid',
  insert(index, rows) {
    const values = rows.map(
      ({ id, kind, name, body }) =>
        sql`(${id}, ${kindToken(kind)}, ${name.join(' ')}, ${body.join(' ')})`,
    );
    return sql`insert into ${sql.table(index)} (rowid, kind, name, body) values ${sql.join(values)}`;
  },
  latest({ terms, inName, kinds, limit }) {
    const words = `{${inName ? 'name' : 'name body'}}: (${terms.map(phrase).join(' AND ')})`;
    const match = kinds ? `${words} AND kind: (${kinds.map(kindToken).join(' OR ')})` : words;
    return sql`select rowid as id from search_words(${match}) order by rowid desc limit ${limit}`;
  },
  score(index, terms, among) {
    const table = sql.table(index);
    const anyTerm = terms.map(phrase).join(' OR ');
    const match = `name: (${anyTerm}) OR {name body}: (${anyTerm})`;
    // Without the plus, FTS5 would start the whole query again for each id.
    const filter = sql`where +rowid in (select value from json_each(${JSON.stringify(among)}))`;
    return sql`select rowid as id, -bm25(${table}) as score
      from ${table}(${match}) ${among ? filter : sql``}`;
  },
};

const lexeme = ({ word, isPrefix }: Term) => `'${word}'${isPrefix ? ':*' : ''}`;

const postgres: Dialect = {
  key: 'id',
  insert(index, rows) {
    const values = rows.map(
      ({ id, kind, name, body }) => sql`(${id}, ${kind}, ${name.length + body.length},
        to_tsvector('english', ${name.join(' ')}),
        to_tsvector('english', ${[...name, ...body].join(' ')}))`,
    );
    return sql`insert into ${sql.table(index)} values ${sql.join(values)}`;
  },
  latest({ terms, inName, kinds, limit }) {
    const query = terms.map(lexeme).join(' & ');
    // The subquery and the sum keep the planner from unpacking every row in the order of its id.
    return sql`select id from search_words
      where ${sql.ref(inName ? 'name' : 'words')} @@ (select to_tsquery('english', ${query}))
        ${kinds ? sql`and kind = any(${kinds})` : sql``}
      order by id + 0 desc limit ${limit}`;
  },
  // PostgreSQL's ranks ignore how rare a word is, so this is BM25 with FTS5's constants. For a
  // query of one word, ts_rank_cd is a tenth of the number of its occurrences.
  score(index, terms, among) {
    const table = sql.table(index);
    return sql`with terms as materialized (
        select query, (select count(*) from ${table} where name @@ query) as in_names,
          (select count(*) from ${table} where words @@ query) as in_words
        from unnest(${terms.map(lexeme)}::text[]) as term,
          to_tsquery('english', term) as query
      ), corpus as materialized (
        select count(*)::float as size, avg(length)::float + 1 as usual_length from ${table}
      ), unpacked as materialized (
        select id, length, name, words || '' as words from ${table}
        ${among ? sql`where id = any(${among})` : sql``}
      ), found as materialized (
        select id, length, in_names as matches, 10 * ts_rank_cd(name, query) as times
        from unpacked join terms on name @@ query
        union all
        select id, length, in_words, 10 * ts_rank_cd(words, query)
        from unpacked join terms on words @@ query
      )
      select id, sum(
        greatest(1e-6, ln((size - matches + 0.5) / (matches + 0.5)))
          * 2.2 * times / (times + 1.2 * (0.25 + 0.75 * length / usual_length))
      ) as score
      from found, corpus group by id`;
  },
};

/** Full-text search: FTS5 on SQLite, and `tsvector` on PostgreSQL. */
export function textSearch({ kind, db }: Reader) {
  const dialect = kind === 'sqlite' ? sqlite : postgres;
  return {
    async add(index: WordIndex, rows: readonly IndexedWords[]): Promise<void> {
      if (rows.length > 0) await dialect.insert(index, rows).execute(db);
    },
    async remove(index: WordIndex, ids: readonly number[]): Promise<void> {
      if (ids.length === 0) return;
      const key = sql.ref(dialect.key);
      await sql`delete from ${sql.table(index)} where ${key} in (${sql.join(ids)})`.execute(db);
    },
    async latest(probe: Probe): Promise<number[]> {
      return (await dialect.latest(probe).execute(db)).rows.map(({ id }) => id);
    },
    /** The passages that have any of the terms, the best first. */
    async score(index: WordIndex, terms: readonly Term[], among?: readonly number[]) {
      const { rows } = await dialect.score(index, terms, among).execute(db);
      return rows.sort((a, b) => b.score - a.score || b.id - a.id);
    },
  };
}
