import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openWorkspace } from '../../src/hub.ts';
import { compiled } from '../../src/store/sql.ts';
import { relayTo } from '../faults/wire.ts';
import { startCluster } from '../support/postgres.ts';
import { newProject, POSTGRES, refusal } from '../support/project.ts';

const addCounter = compiled((db, { name }) => db.insertInto('counters').values({ name, value: 0 }));
const count = compiled((db, { name }) =>
  db
    .updateTable('counters')
    .set((row) => ({ value: row('value', '+', 1) }))
    .where('name', '=', name),
);

async function twoCounters(database: string) {
  const { store } = await openWorkspace({ root: newProject({ database }).root, database });
  onTestFinished(() => store.close());
  await store.transact('exclusive', async (tx) => {
    for (const name of ['a', 'b']) await addCounter(tx, { name });
  });
  const counters = store.db.selectFrom('counters').select('value').where('name', 'in', ['a', 'b']);
  const values = async () => (await counters.orderBy('name').execute()).map(({ value }) => value);
  return { store, values };
}

async function runAsOperator(database: string, statement: string, parameters = []) {
  const client = new pg.Client(database);
  await client.connect();
  await client.query(statement, parameters).finally(() => client.end());
}

describe.skipIf(!POSTGRES)('a last write, which travels with the commit,', () => {
  test('runs again with its whole transaction after a deadlock', async () => {
    const { store, values } = await twoCounters(POSTGRES);
    let locked = 0;
    const countBoth = (first: string, last: string) =>
      store.transact('shared', async (tx) => {
        await count(tx, { name: first });
        locked += 1;
        await expect.poll(() => locked).toBeGreaterThan(1);
        await count.send(tx, { name: last });
      });

    await Promise.all([countBoth('a', 'b'), countBoth('b', 'a')]);

    expect(locked).toBe(3);
    expect(await values()).toEqual([2, 2]);
  });

  test('is a success if only the answer is lost', async () => {
    const relay = await relayTo(POSTGRES);
    onTestFinished(() => void relay.close());
    const { store, values } = await twoCounters(relay.url);
    const cut = relay.cutAfterCommitOf('update "counters"');

    await store.transact('shared', (tx) => count.send(tx, { name: 'a' }));

    await cut;
    expect(await values()).toEqual([1, 0]);
  });

  test('is an error, and changes nothing, if the server ends its connection first', async () => {
    const { store, values } = await twoCounters(POSTGRES);

    const change = store.transact('shared', async (tx) => {
      await count(tx, { name: 'a' });
      const { rows } = await tx.execute('select pg_backend_pid() as id', []);
      await count.send(tx, { name: 'b' });
      await runAsOperator(POSTGRES, 'select pg_terminate_backend($1, 60000)', [rows[0].id]);
    });

    expect((await refusal(change)).code).toBe('DATABASE_UNAVAILABLE');
    expect(await values()).toEqual([0, 0]);
  });

  test("fails with its own error, even after the server's statistics were reset", async () => {
    const cluster = await startCluster();
    onTestFinished(() => cluster.destroy());
    const { store } = await twoCounters(cluster.url);
    await runAsOperator(cluster.url, "select pg_stat_reset_shared('bgwriter')");

    const change = store.transact('shared', (tx) => addCounter.send(tx, { name: 'a' }));

    await expect(change).rejects.toThrow(/unique/);
  });
});
