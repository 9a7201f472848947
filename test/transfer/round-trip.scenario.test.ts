import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { openHandle } from '../../src/store/engines/sqlite-file.ts';
import { POSTGRES } from '../support/project.ts';
import { remoteQueue } from '../support/queue.ts';
import { newBacklog } from './backlogs.ts';

/** They describe one database or its present users, or are rebuilt from the other tables. */
const NOT_IN_A_DUMP = /^(schema_version|facts|landing_turns|search_.*|sqlite_.*)$/;

const DIRECTIONS = [
  ['SQLite to PostgreSQL', undefined, POSTGRES],
  ['PostgreSQL to SQLite', POSTGRES, undefined],
];

/** A dump without the id of its workspace, which is another in each repository. */
async function dumpOf(backlog) {
  await backlog.call('create_backup', { path: 'out.jsonl' });
  return backlog.project.read('out.jsonl').replace(/"workspace":"[^"]*",/, '');
}

async function restoredOn(database, dump: string) {
  const backlog = await newBacklog({ database });
  backlog.project.write({ 'in.jsonl': dump.replace('{', '{"workspace":null,') });
  await backlog.call('restore_backup', { path: 'in.jsonl' });
  return backlog;
}

/** The schema as SQLite itself lists it, so that a new table is tested with no change here. */
async function readSchema() {
  const { path } = await (await newBacklog()).call('create_backup', { path: 'empty.db' });
  const handle = openHandle(path);
  const rowsOf = (query: string) => handle.prepare(query).all();
  const [{ version }] = rowsOf('select max(version) as version from schema_version');
  const tables = rowsOf("select name from sqlite_schema where type = 'table'")
    .filter(({ name }) => !NOT_IN_A_DUMP.test(name))
    .map(({ name }) => ({ name, columns: rowsOf(`pragma table_info(${name})`) }));
  handle.close();
  return { version, tables };
}

const text = fc
  .string({
    unit: fc.oneof(
      fc.constantFrom(...'aZ0 "\'\\\n\r\t%\u2028\ufeff'),
      fc.string({ unit: 'grapheme', maxLength: 1 }),
    ),
  })
  .map((value) => value.replaceAll('\0', ''));

/** The row's number is part of each value, which keeps keys unique. */
function valueFor({ type, notnull, pk }, row: number) {
  const value = {
    TEXT: text.map((value) => `${value}${row}`),
    INTEGER: fc.nat(2 ** 27).map((value) => value * 8 + row + 1),
    BIGINT: fc.bigInt(0n, 2n ** 49n).map((value) => Number(value) * 8 + row + 1),
    // The SQLite driver for Node 20 stores a fraction below 2e-16 as 0. No cost or rate is so small.
    'DOUBLE PRECISION': fc.noBias(fc.double({ min: 1e-12, max: 1e18, noNaN: true })),
  }[type.toUpperCase()];
  return notnull || pk ? value : fc.option(value);
}

function linesFor(tables) {
  const lineFor = ({ name, columns }, row: number) =>
    fc
      .record(Object.fromEntries(columns.map((column) => [column.name, valueFor(column, row)])))
      .map((values) => JSON.stringify({ table: name, row: values }));
  return fc.tuple(...tables.flatMap((table) => [0, 1, 2].map((row) => lineFor(table, row))));
}

const moves = fc.array(
  fc.tuple(fc.constantFrom('add', 'add', 'take', 'note', 'finish', 'fail', 'import'), text),
  { minLength: 10, maxLength: 25 },
);

async function play(backlog, history) {
  const agent = await remoteQueue(backlog.project);
  const held = [];
  for (const [step, [move, words]] of history.entries()) {
    const message = `Said ${words}`;
    if (move === 'add') await agent.add(`t${step}`, { description: message, context: { words } });
    else if (move === 'import') await backlog.load(`${step}.json`, [{ title: message }]);
    else if (move === 'take' || held.length === 0) {
      const { task_id } = await agent.take(`worker-${step}`);
      if (task_id) held.push(task_id);
    } else if (move === 'note') await agent.call('log_progress', { task_id: held[0], message });
    else if (move === 'finish') await agent.finish(held.pop(), { notes: message });
    else await agent.fail(held.pop(), { error: { message } });
  }
}

describe.skipIf(!POSTGRES).each(DIRECTIONS)(
  'dump, restore and dump, from %s',
  (_name, from, to) => {
    test('keeps any values in every column of every table', async () => {
      const { version, tables } = await readSchema();
      const counts = Object.fromEntries(tables.map(({ name }) => [name, 3]));
      const header = JSON.stringify({ baton_dump: 1, schema_version: version, tables: counts });
      const property = fc.asyncProperty(linesFor(tables), async (lines) => {
        const first = await dumpOf(await restoredOn(from, [header, ...lines].join('\n')));
        expect(first.trimEnd().split('\n').slice(1).sort()).toEqual(lines.toSorted());
        expect(await dumpOf(await restoredOn(to, first))).toBe(first);
      });
      await fc.assert(property, { seed: 3, numRuns: 3, endOnFailure: true });
    });

    test('keeps any history of work', async () => {
      const property = fc.asyncProperty(moves, async (history) => {
        const backlog = await newBacklog({ database: from });
        await play(backlog, history);
        const first = await dumpOf(backlog);
        expect(await dumpOf(await restoredOn(to, first))).toBe(first);
      });
      await fc.assert(property, { seed: 3, numRuns: 3, endOnFailure: true });
    });
  },
);
