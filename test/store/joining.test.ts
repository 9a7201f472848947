import { expect, onTestFinished, test } from 'vitest';
import { openWorkspace } from '../../src/hub.ts';
import { compiled } from '../../src/store/sql.ts';
import { newProject, onEachDatabase } from '../support/project.ts';

const factsFrom = compiled((db, { name }) =>
  db.selectFrom('facts').selectAll().where('name', '>=', name).orderBy('name', 'desc'),
);
const counter = compiled((db, { name }) =>
  db.selectFrom('counters').selectAll().where('name', '=', name),
);

const addCounter = compiled((db, { name }) => db.insertInto('counters').values({ name, value: 1 }));
const addFact = compiled((db, { name }) => db.insertInto('facts').values({ name, value: 'new' }));
const doubleCounters = compiled((db) =>
  db.updateTable('counters').set((row) => ({ value: row('value', '*', 2) })),
);

onEachDatabase('statements that are joined', (database) => {
  async function storeWithRows() {
    const { store } = await openWorkspace({ root: newProject({ database }).root, database });
    onTestFinished(() => store.close());
    const values = ['{"looks":"like JSON"}', 'a "quote", a \\, a $1,\na\u0001 and 𝒳', '007', ''];
    await store.transact('exclusive', async ({ db }) => {
      const facts = values.map((value, index) => ({ name: `x${index}`, value }));
      await db.insertInto('facts').values(facts).execute();
      await db
        .insertInto('counters')
        .values({ name: 'time', value: 2 ** 52 + 1 })
        .execute();
    });
    return store;
  }

  test('as lookups give the rows that each gives alone, in the same order', async () => {
    const store = await storeWithRows();
    const asked = [
      [factsFrom, { name: 'x' }],
      [counter, { name: 'none' }],
      [counter, { name: 'time' }],
      [factsFrom, { name: 'x2' }],
    ];
    const alone = await Promise.all(asked.map(([query, values]) => query(store, values)));
    expect(alone.map((rows) => rows.length)).toEqual([4, 0, 1, 2]);

    const reader = await store.readAhead(asked.map(([query, values]) => query.lookup(values)));
    await store.transact('exclusive', ({ db }) => db.deleteFrom('facts').execute());

    expect(await Promise.all(asked.map(([query, values]) => query(reader, values)))).toEqual(alone);
    expect(await factsFrom(reader, { name: 'x1' })).toEqual([]);
  });

  test.for([
    ['a built write', (tx) => tx.db.updateTable('counters').set({ value: 1 }).execute()],
    ['a raw write', (tx) => tx.execute(' update counters set value = 1', [])],
  ])("as lookups never hide %s of the transaction's own", async ([, write]) => {
    const store = await storeWithRows();
    const work = async (tx) => {
      await write(tx);
      return counter(tx, { name: 'time' });
    };
    const rows = await store.transact('shared', work, [counter.lookup({ name: 'time' })]);
    expect(rows).toEqual([{ name: 'time', value: 1 }]);
  });

  test('as lookups say to upgrade when a newer Baton has taken their table away', async () => {
    const store = await storeWithRows();
    const lookups = [counter.lookup({ name: 'time' })];
    const readers = [
      () => store.readAhead(lookups),
      () => store.transact('shared', async () => {}, lookups),
    ];
    const change = (statement) => store.transact('exclusive', (tx) => tx.execute(statement, []));

    await change('alter table counters rename to numbers');
    for (const read of readers) await expect(read()).rejects.toThrow(/counters/);
    await change('insert into schema_version (version) values (999)');
    for (const read of readers) await expect(read()).rejects.toThrow('Upgrade Baton');
  });

  test('as writes take effect in their order, and are all there for a read and for the commit', async () => {
    const store = await storeWithRows();
    const name = 'y';
    await store.transact('exclusive', async (tx) => {
      await addCounter.send(tx, { name });
      await addFact.send(tx, { name });
      await doubleCounters.send(tx, {});
      expect(await counter(tx, { name })).toEqual([{ name, value: 2 }]);
      await addFact.send(tx, { name: 'z' });
      await doubleCounters.send(tx, {});
    });
    expect(await counter(store, { name })).toEqual([{ name, value: 4 }]);
    expect(await factsFrom(store, { name })).toHaveLength(2);
  });

  test('as writes fail their whole transaction, even if they come last', async () => {
    const store = await storeWithRows();
    const change = store.transact('exclusive', async (tx) => {
      await addFact(tx, { name: 'y' });
      await addCounter.send(tx, { name: 'time' });
    });
    await expect(change).rejects.toThrow(/unique/i);
    expect(await factsFrom(store, { name: 'y' })).toEqual([]);
  });
});
