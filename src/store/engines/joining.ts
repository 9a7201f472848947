import type { Execute, Statement } from './engine.ts';

/**
 * Makes one statement of several queries, each of which becomes a column that holds its rows as
 * JSON. `asColumn` writes that column, and is told how many parameters come before the query's own.
 */
export function queryJoiner(asColumn: (sql: string, parametersBefore: number) => string) {
  const joined = new Map<string, string>();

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
    const key = queries.map(({ sql }) => sql).join();
    const statement = joined.get(key) ?? join(queries);
    joined.set(key, statement);
    const { rows } = await execute(
      statement,
      queries.flatMap(({ parameters }) => parameters),
    );
    const [columns] = rows as [Record<number, string | null>];
    return queries.map((_query, index) => JSON.parse(columns[index] ?? '[]'));
  };
}
