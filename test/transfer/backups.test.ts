import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { newProject, onEachDatabase, POSTGRES, refusal } from '../support/project.ts';
import { drain, remoteQueue } from '../support/queue.ts';
import { manyTasks, newBacklog, sampleText } from './backlogs.ts';

async function newCafe(database) {
  const backlog = await newBacklog({ database });
  await backlog.load('plan.yaml', sampleText('plan.yaml'));
  return backlog;
}

onEachDatabase('a backup', (database) => {
  const other = database ? undefined : POSTGRES;

  test.each(['a.jsonl', 'a.jsonl.gz', 'a.db'])('%s lets work go on elsewhere', async (file) => {
    const here = await newCafe(database);
    const { task_id, claim_id } = await (await remoteQueue(here.project)).take();
    const { path } = await here.call('create_backup', { path: file });
    expect(statSync(path).mode & 0o077).toBe(0);

    const { call, project } = await newBacklog({ database: other });
    expect(await call('restore_backup', { path })).toMatchObject({ tasks: 4, replaced: null });
    const there = await remoteQueue(project);
    expect((await there.finish(task_id, { claim_id })).status).toBe('complete');
    const added = await there.call('enqueue_task', { description: 'New' });
    expect(await drain(there)).toEqual(['TASK-002', added.task_id]);
  });

  test('that is made while agents work is of one moment', async () => {
    const backlog = await newBacklog({ database });
    await backlog.load('plan.json', manyTasks(40));
    const agents = [await remoteQueue(backlog.project), await remoteQueue(backlog.project)];
    let isWorking = true;
    const work = Promise.all(agents.map((agent, name) => drain(agent, `agent-${name}`))).finally(
      () => {
        isWorking = false;
      },
    );
    while (isWorking) {
      await backlog.call('create_backup', { path: 'dump.jsonl', force: true });
      const lines = backlog.project.read('dump.jsonl').split('\n');
      const count = (pattern) => lines.filter((line) => pattern.test(line)).length;
      expect(count(/^{"table":"tasks".*"status":"complete"/)).toBe(
        count(/^{"table":"events".*"type":"task.completed"/),
      );
    }
    expect((await work).flat()).toHaveLength(40);
    expect(
      await backlog.call('restore_backup', { path: 'dump.jsonl', dry_run: true }),
    ).toMatchObject({ tasks: 40 });
  });

  test('replaces a working queue only by force, and that can be undone', async () => {
    const backlog = await newCafe(database);
    const agent = await remoteQueue(backlog.project);
    const { token } = await backlog.call('create_token', { role: 'agent' });
    const { path } = await backlog.call('create_backup', {});
    const before = await backlog.tasks();
    const later = await backlog.call('enqueue_task', { description: 'Later' });
    const { task_id, claim_id } = await agent.take();
    await backlog.call('revoke_token', { token });
    const tokens = await backlog.call('list_tokens', {});

    expect((await refusal(backlog.call('restore_backup', { path }))).code).toBe('NOT_EMPTY');
    const { replaced } = await backlog.call('restore_backup', { path, force: true });
    expect(await backlog.tasks()).toEqual(before);
    expect((await refusal(agent.finish(task_id, { claim_id }))).code).toMatch(/CLAIM/);
    expect(await backlog.call('list_tokens', {})).toEqual(tokens);
    const next = await backlog.call('enqueue_task', { description: 'Next' });
    expect(next.task_id).not.toBe(later.task_id);

    await backlog.call('restore_backup', { path: replaced, force: true });
    expect((await backlog.get(later.task_id)).title).toBe('Later');
  });

  test('brings search back to what it holds', async () => {
    const backlog = await newCafe(database);
    const hits = async (query) => (await backlog.call('search', { query })).total;
    const { path } = await backlog.call('create_backup', {});
    await backlog.call('edit_task', { task_id: 'loyalty', title: 'Hats', description: 'Hats' });
    expect([await hits('hats'), await hits('card')]).toEqual([1, 0]);
    await backlog.call('restore_backup', { path, force: true });
    expect([await hits('hats'), await hits('card')]).toEqual([0, 1]);
  });

  test('that is not whole is refused with its cause, and changes nothing', async () => {
    const backlog = await newCafe(database);
    const save = async (path) => readFileSync((await backlog.call('create_backup', { path })).path);
    const dump = (await save('a.jsonl')).toString();
    for (const [content, code, cause] of [
      [dump.slice(0, -20), 'DAMAGED_BACKUP', 'cut short'],
      [dump.replace(/.*\n$/, ''), 'DAMAGED_BACKUP', 'its first line says'],
      [dump.replace(/"seq":\d+/, '"seq":"one"'), 'DAMAGED_BACKUP', '"seq"'],
      [dump.replaceAll('"id":"TASK-002"', '"id":"TASK-001"'), 'DAMAGED_BACKUP', 'in tasks'],
      [dump.replace(/"schema_version":\d+/, '"schema_version":999'), 'SCHEMA_TOO_NEW', 'Upgrade'],
      [(await save('a.gz')).subarray(0, -30), 'DAMAGED_BACKUP', 'does not decompress'],
      [(await save('a.db')).subarray(0, 9000), 'DAMAGED_BACKUP', 'cannot be restored'],
      [sampleText('plan.yaml'), 'NOT_A_BACKUP', 'baton import'],
      ['', 'NOT_A_BACKUP', 'baton backup'],
    ]) {
      backlog.project.write({ bad: content });
      const error = await refusal(backlog.call('restore_backup', { path: 'bad', force: true }));
      expect([error.code, error.message]).toEqual([code, expect.stringContaining(cause)]);
    }
    expect((await save('b.jsonl')).toString()).toBe(dump);
  });
});

test('a backup writes over no file by accident, and never over the database', async () => {
  const backlog = await newCafe(undefined);
  const { path } = await backlog.call('create_backup', {});
  expect((await refusal(backlog.call('create_backup', { path }))).code).toBe('FILE_EXISTS');
  const { database } = await backlog.call('restore_backup', { path, dry_run: true });
  const error = await refusal(backlog.call('create_backup', { path: database, force: true }));
  expect(error.message).toContain('the database itself');
});

test('a damaged database is set aside by a restore', async () => {
  const backlog = await newCafe(undefined);
  const { path } = await backlog.call('create_backup', {});
  const { database } = await backlog.call('restore_backup', { path, dry_run: true });
  await backlog.close();
  writeFileSync(database, 'Not a database. '.repeat(500));

  const hub = await backlog.project.hub();
  expect((await refusal(hub.call('restore_backup', { path }))).code).toBe('DATABASE_DAMAGED');
  const { replaced } = await hub.call('restore_backup', { path, force: true });
  expect(readFileSync(replaced, 'utf8')).toContain('Not a database.');
  expect((await hub.call('list_tasks', {})).total).toBe(4);
});

test('a dump can be piped, also by a shell that turns it into UTF-16', async () => {
  const { project } = await newCafe(undefined);
  const { stdout } = await project.cli(['export', '--format', 'jsonl']);
  const input = Buffer.from(`\ufeff${stdout.replaceAll('\n', '\r\n')}`, 'utf16le');
  const restored = await newProject({ database: POSTGRES }).cli(['restore', '-'], { input });
  expect(restored).toMatchObject({ code: 0, stdout: expect.stringContaining('Restored 4 tasks') });
});
