import type { Execute, Statement } from './engine.ts';

/** A sequence of queries, with their joined text, and the sequences that begin with it. */
interface Shape {
  sql?: string;
  next: Map<string, Shape>;
}

/**
 * Makes one statement of several queries, each of which becomes a column that holds its rows as
 * JSON. `asColumn` writes that column, and is told how many parameters come before the query's own.
 */
export function queryJoiner(asColumn: (sql: string, parametersBefore: number) => string) {
  const root: Shape = { next: new Map() };

  function join(queries: readonly Statement[]): string {
    let parametersBefore = 0;
    const columns = queries.map(({ sql, parameters }, index) => {
      const column = `(${asColumn(sql, parametersBefore)}) as "${index}"`;
      parametersBefore += parameters.length;
      return column;
    });
    return `select ${columns.join(', ')}`;
  }

  return async (execute: Execute, queries: readonly Statement[]): Promise<unknown[][]> => {
    if (queries.length === 0) return [];
    let shape = root;
    for (const { sql } of queries) {
      const next = shape.next.get(sql) ?? { next: new Map() };
      shape.next.set(sql, next);
      shape = next;
    }
    shape.sql ??= join(queries);
    const { rows } = await execute(
      shape.sql,
      queries.flatMap(({ parameters }) => parameters),
    );
    const [columns] = rows as [Record<number, string | null>];
    return queries.map((_query, index) => JSON.parse(columns[index] ?? '[]'));
  };
}
