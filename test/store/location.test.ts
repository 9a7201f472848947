import {
  chmodSync,
  readdirSync,
  readFileSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { openHandle } from '../../src/store/engines/sqlite-file.ts';
import { freePort } from '../support/postgres.ts';
import { newProject, POSTGRES, refusal } from '../support/project.ts';
import { drain, queueOf } from '../support/queue.ts';
import { scratchFolder } from '../support/repository.ts';

async function projectWithDatabase() {
  const project = newProject();
  await project.cli(['add', 'Keep me', '--id', 'A']);
  return { project, file: project.path('.git/baton/hub.db') };
}

const listIn = async (project, options = {}) => (await project.hub(options)).call('list_tasks', {});

describe('a SQLite file', () => {
  test.each([
    ['cut short', (file) => truncateSync(file, statSync(file).size / 2)],
    ['cut to nothing', (file) => truncateSync(file, 0)],
    ['overwritten', (file) => writeFileSync(file, 'not a database\n'.repeat(500))],
  ])('that was %s is reported and kept', async (_damage, damage) => {
    const { project, file } = await projectWithDatabase();
    damage(file);
    const damaged = readFileSync(file);

    expect(await refusal(listIn(project))).toMatchObject({
      code: 'DATABASE_DAMAGED',
      message: expect.stringContaining(file),
    });
    expect(readFileSync(file).equals(damaged)).toBe(true);
  });

  test('works without a write-ahead log, where the file system allows none', async () => {
    const { project, file } = await projectWithDatabase();
    const handle = openHandle(file);
    handle.exec('pragma journal_mode = delete');
    handle.close();

    const [first, second] = [queueOf(await project.hub()), queueOf(await project.hub())];
    await Promise.all([first.add('B'), second.add('C'), first.add('D')]);
    const done = await Promise.all([drain(first, 'x'), drain(second, 'y')]);
    expect(done.flat().sort()).toEqual(['A', 'B', 'C', 'D']);
    expect(readdirSync(project.path('.git/baton'))).not.toContain('hub.db-wal');
  });

  test('that cannot be created gets a remedy, and no second database elsewhere', async () => {
    const project = newProject({ isUnused: true });
    // Permissions do not stop root, but a file where the folder belongs stops anybody.
    const isRoot = process.getuid() === 0;
    if (isRoot) project.write({ '.git/baton': '' });
    else chmodSync(project.path('.git'), 0o555);

    const error = await refusal(listIn(project));
    chmodSync(project.path('.git'), 0o755);

    expect(error).toMatchObject({
      code: 'DATABASE_UNWRITABLE',
      message: expect.stringContaining('writable'),
    });
    expect(project.git('status', '--porcelain', '--ignored')).toBe('');
  });

  test("named by BATON_DB serves a repository's clones, and refuses another repository", async () => {
    const database = join(scratchFolder(), 'new folder', 'hub.db');
    const project = newProject({ database });
    await queueOf(await project.hub()).add('A');
    const clone = join(scratchFolder(), 'clone');
    project.git('clone', '--quiet', project.root, clone);

    expect((await listIn(project, { root: clone })).total).toBe(1);
    expect((await refusal(listIn(newProject({ database })))).code).toBe('WRONG_WORKSPACE');
  });
});

describe.skipIf(!POSTGRES)('PostgreSQL', () => {
  test('gives clones one queue and other repositories their own', async () => {
    const project = newProject({ database: POSTGRES });
    await queueOf(await project.hub()).add('A');
    const clone = join(scratchFolder(), 'clone');
    project.git('clone', '--quiet', project.root, clone);

    expect((await listIn(project, { root: clone })).total).toBe(1);
    expect((await listIn(newProject({ database: POSTGRES }))).total).toBe(0);
  });

  test('refuses a project_id only if it names another known workspace', async () => {
    const workspace = `shop-${crypto.randomUUID()}`;
    await listIn(newProject({ database: POSTGRES, settings: { workspace } }));
    const hub = await newProject({ database: POSTGRES }).hub();

    expect((await hub.call('list_tasks', { project_id: 'my-project' })).total).toBe(0);
    expect((await refusal(hub.call('list_tasks', { project_id: workspace }))).code).toBe(
      'WRONG_WORKSPACE',
    );
  });
});

test('a server that cannot be reached is named, without its password', async () => {
  const database = `postgres://baton:hunter22@127.0.0.1:${await freePort()}/baton`;
  const { code, message } = await refusal(listIn(newProject({ database })));
  expect(code).toBe('DATABASE_UNAVAILABLE');
  expect(message).toContain('127.0.0.1');
  expect(message).not.toContain('hunter22');
});
