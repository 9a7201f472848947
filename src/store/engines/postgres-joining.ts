import { type Execute, type Statement, tableWrittenBy } from './engine.ts';
import { queryJoiner } from './joining.ts';

// Every statement is a round trip to the server, so those that can share one do.

function renumber(sql: string, parametersBefore: number): string {
  return sql.replace(/\$(\d+)/g, (_, place) => `$${Number(place) + parametersBefore}`);
}

export const readJoined = queryJoiner(
  (sql, before) => `select json_agg(found)::text from (${renumber(sql, before)}) as found`,
);

/**
 * Holds back a transaction's writes that can wait, and sends them in the `with` clause of a later
 * one. The parts of a statement do not see each other's changes, so it must not mention their tables.
 */
export class WriteBuffer {
  readonly #send: Execute;
  #held: (Statement & { table: string })[] = [];

  constructor(send: Execute) {
    this.#send = send;
  }

  execute: Execute = async (sql, parameters, canWait) => {
    const table = tableWrittenBy(sql);
    if (!table || this.#held.some((write) => sql.includes(write.table))) await this.flush();
    if (!table || !canWait) return this.#sendWithHeld({ sql, parameters });
    this.#held.push({ sql, parameters, table });
    return { rows: [] };
  };

  async flush(): Promise<void> {
    const last = this.#held.pop();
    if (last) await this.#sendWithHeld(last);
  }

  #sendWithHeld(main: Statement) {
    const parameters = [...main.parameters];
    const clauses = this.#held.splice(0).map((write, index) => {
      const clause = `held_${index} as (${renumber(write.sql, parameters.length)})`;
      parameters.push(...write.parameters);
      return clause;
    });
    return this.#send(clauses.length > 0 ? `with ${clauses} ${main.sql}` : main.sql, parameters);
  }
}
