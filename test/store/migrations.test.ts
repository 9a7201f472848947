import { existsSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { locateStore } from '../../src/store/location.ts';
import { MIGRATIONS } from '../../src/store/schema/index.ts';
import { Store } from '../../src/store/store.ts';
import { newProject, onEachDatabase, refusal } from '../support/project.ts';

/** The project's database as another release of Baton would open it, with other migrations. */
function storeOf(project, migrations) {
  const store = new Store({
    location: locateStore(project.database, project.path('.git/baton')),
    workspaceId: async () => project.workspace,
    migrations,
  });
  onTestFinished(() => store.close());
  const rows = async (sql) => (await store.execute(sql, [])).rows;
  const write = (sql) => store.transact('exclusive', (tx) => tx.execute(sql, []));
  return { rows, write, close: () => store.close() };
}

function namedProject(database) {
  const workspace = `w${crypto.randomUUID().slice(0, 8)}`;
  return { ...newProject({ database, settings: { workspace } }), workspace };
}

const step = (name, ...statements) => ({ name, statements: () => statements });

onEachDatabase('migrations', (database) => {
  test('eight processes that open an old schema at once migrate it once, and keep its data', async () => {
    const project = namedProject(database);
    const old = storeOf(project, MIGRATIONS.slice(0, 2));
    await old.write(`insert into plans values ('plan_old', 'From before', '', null, 0, null)`);
    await old.close();

    const runs = await Promise.all(
      Array.from({ length: 8 }, () => project.cli(['plan', '--json'])),
    );

    expect(runs.map((run) => run.json.plans?.[0].title ?? run.stderr)).toEqual(
      Array(8).fill('From before'),
    );
    const versions = await storeOf(project, MIGRATIONS).rows(
      'select version from schema_version order by 1',
    );
    expect(versions.map((row) => row.version)).toEqual([2, MIGRATIONS.length]);
    expect(existsSync(project.path('.git/baton/hub.db.before-v3'))).toBe(database === undefined);
  });

  test('a step that fails leaves the database as it was', async () => {
    const project = namedProject(database);
    const hub = await project.hub();
    await hub.call('enqueue_task', { description: 'Keep me' });

    const steps = [
      step('harmless', 'delete from tasks'),
      step('broken', 'alter table nowhere add x text'),
    ];
    const error = await refusal(storeOf(project, [...MIGRATIONS, ...steps]).rows('select 1'));

    expect(error).toMatchObject({
      code: 'MIGRATION_FAILED',
      message: expect.stringContaining('"broken"'),
    });
    expect((await hub.call('list_tasks', {})).total).toBe(1);
  });

  test('after a newer Baton has migrated, an old server and an old command say to upgrade', async () => {
    const project = namedProject(database);
    const server = await project.mcp();
    await server.call('enqueue_task', { description: 'Before' });

    await storeOf(project, [...MIGRATIONS, step('future', 'create table future (x text)')]).rows(
      'select 1',
    );

    for (const [tool, input] of [
      ['list_tasks', {}],
      ['enqueue_task', { description: 'After' }],
    ]) {
      expect(await refusal(server.call(tool, input))).toMatchObject({
        code: 'SCHEMA_TOO_NEW',
        message: expect.stringContaining('Upgrade Baton'),
      });
    }
    expect((await project.cli(['list'])).stderr).toContain('Upgrade Baton');
  });
});
