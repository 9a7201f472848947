import { type Execute, type Statement, tableWrittenBy } from './engines/engine.ts';

/**
 * Answers the queries whose rows have been read already, and passes every other statement on. A write
 * drops the answers that mention its table, or all of them if it is not plain which table that is.
 */
export function answering(
  execute: Execute,
  queries: readonly Statement[],
  answers: readonly unknown[][],
): Execute {
  if (queries.length === 0) return execute;
  let known = queries.map((query, index) => ({ query, rows: answers[index] ?? [] }));
  return (sql, parameters, canWait) => {
    if (!sql.startsWith('select')) {
      const table = tableWrittenBy(sql) ?? '';
      known = known.filter(({ query }) => !query.sql.includes(table));
    }
    const answer = known.find(
      ({ query }) =>
        query.sql === sql && query.parameters.every((value, at) => value === parameters[at]),
    );
    return answer ? Promise.resolve({ rows: [...answer.rows] }) : execute(sql, parameters, canWait);
  };
}
