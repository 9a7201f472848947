import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BATON } from '../support/processes.ts';
import { newProject, onEachDatabase, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';
import { scratchFolder } from '../support/repository.ts';

const SECRET = 'zanzibar';
const VISIBLE = { path: 'test/seen.js', content: '  assert(seen);\r\n\n', hidden: false };
const HIDDEN = { path: 'test/unseen.js', content: `assert(${SECRET});\n`, hidden: true };
const accept = [VISIBLE, HIDDEN];
const LISTED = [VISIBLE, { ...HIDDEN, content: null }];

onEachDatabase('acceptance tests', (database) => {
  test('the worker is given the visible ones, and no reply holds a hidden one', async () => {
    const project = newProject({ database });
    const agent = queueOf(await project.hub({ role: 'agent' }));
    const added = await agent.add('A', { accept, kind: 'fix', scope: ['src/**'] });
    const claimed = await agent.take();

    expect(readFileSync(join(project.root, VISIBLE.path), 'utf8')).toBe(VISIBLE.content);
    expect(existsSync(join(project.root, HIDDEN.path))).toBe(false);
    expect(claimed.brief).toMatch(/in your worktree: `test\/seen.js`.*1 hidden test file/s);
    expect(await agent.get('A')).toMatchObject({ kind: 'fix', accept: LISTED });
    const part = await agent.call('get_task', { task_id: 'A', part: 'accept' });
    expect(part.text).toContain(VISIBLE.content);

    const replies = [added, claimed, part, await agent.call('list_events', {})];
    for (const format of ['yaml', 'json', 'csv', 'markdown']) {
      replies.push(await agent.call('export_plan', { format }));
    }
    replies.push((await agent.call('search', { query: SECRET })).results);
    expect(JSON.stringify(replies)).not.toContain(SECRET);

    const spawned_tasks = [{ task_id: 'B', description: 'Follow up', accept }];
    const done = await agent.finish('A', { spawned_tasks });
    expect(JSON.stringify(done)).not.toMatch(new RegExp(`${SECRET}|outside the task's scope`));
    // With no check to run its tests, the work waits for a person, and so does its follow-up.
    await project.cli(['approve', 'A']);
    expect((await agent.get('B')).accept).toEqual(LISTED);
  });

  test('a person can change them and the kind, and the worker cannot', async () => {
    const project = newProject({ database });
    const person = queueOf(await project.hub());
    const worker = queueOf(await project.hub({ workerId: 'w' }));
    await person.add('A', { accept, kind: 'fix' });
    await worker.take('w');

    const content = JSON.stringify([{ id: 'A', title: 'Do A', kind: 'docs' }]);
    for (const change of [
      { kind: 'docs' },
      { accept: [VISIBLE] },
      { clear: ['accept'] },
      { clear: ['kind'] },
    ]) {
      const error = await refusal(worker.call('edit_task', { task_id: 'A', ...change }));
      expect(error.code).toBe('OWN_TASK');
    }
    expect((await refusal(worker.call('import_plan', { content }))).code).toBe('OWN_TASK');
    expect((await refusal(worker.call('create_backup', {}))).code).toBe('HIDDEN_TESTS');
    await worker.add('A', { kind: 'docs', accept: [] });
    expect(await person.get('A')).toMatchObject({ kind: 'fix', version: 1, accept: LISTED });

    const edited = await person.call('edit_task', { task_id: 'A', accept: [VISIBLE] });
    expect(edited.warnings.join()).toContain('replace test/unseen.js');
    expect(await person.get('A')).toMatchObject({ version: 2, accept: [VISIBLE] });
    await person.call('edit_task', { task_id: 'A', clear: ['accept', 'kind'] });
    expect(await person.get('A')).toMatchObject({ kind: null, version: 3, accept: [] });
  });

  test('a worker cannot change them under another name, or after giving the task up', async () => {
    const project = newProject({ database });
    const worker = queueOf(await project.hub({ workerId: 'w' }));
    const renamed = queueOf(await project.hub({ workerId: 'other' }));
    const clear = { task_id: 'A', clear: ['accept'] };
    await worker.add('A');
    await worker.call('edit_task', { task_id: 'A', accept });
    await worker.take('w');
    expect((await refusal(renamed.call('edit_task', clear))).code).toBe('OWN_TASK');

    await worker.set('A', 'blocked', { reason: 'Too hard' });
    await worker.set('A', 'queued');
    expect((await refusal(worker.call('edit_task', clear))).code).toBe('OWN_TASK');
    expect((await worker.get('A')).accept).toEqual(LISTED);
  });
});

test.each(['yaml', 'json', 'csv'])("a person's export as %s carries them whole", async (format) => {
  const [here, there] = [await newProject().hub(), await newProject().hub()];
  await queueOf(here).add('A', { accept, kind: 'fix' });
  const { content } = await here.call('export_plan', { format });
  await there.call('import_plan', { content });
  const exported = async () =>
    JSON.parse((await there.call('export_plan', { format: 'json' })).content).tasks;
  expect(await exported()).toMatchObject([{ kind: 'fix', accept }]);

  await there.call('import_plan', { content });
  expect((await queueOf(there).get('TASK-001')).version).toBe(1);
  await there.call('import_plan', { content: content.replace(SECRET, 'changed') });
  expect((await exported())[0].accept[1].content).toBe('assert(changed);\n');
});

test('a path must name one file inside the repository', async () => {
  const queue = queueOf(await newProject().hub());
  const paths = [
    '/etc/a',
    '../a',
    'a/../../b',
    '.git/config',
    'a/.GIT/b',
    'a/',
    '.',
    'C:\\a',
    'a\nb',
  ];
  for (const given of [...paths.map((path) => [path]), ['a', './a'], ['a/b', 'a.js', 'a']]) {
    const tests = given.map((path) => ({ path, content: 'x' }));
    expect((await refusal(queue.add('A', { accept: tests }))).message).toMatch(/^accept/);
  }
  await queue.add('A', { accept: [{ path: './test//a.js', content: 'x' }] });
  expect((await queue.get('A')).accept).toEqual([
    { path: 'test/a.js', content: 'x', hidden: false },
  ]);
});

test("a claim overwrites a committed test, but no person's file and nothing outside", async () => {
  const files = { 'clean.js': 'old', 'edited.js': 'old', '.gitignore': 'ignored/\n' };
  const project = newProject({ files });
  const [outside, own] = [scratchFolder(), ['edited.js', 'new.js', 'ignored/a.js']];
  mkdirSync(join(project.root, 'ignored'));
  for (const path of own) writeFileSync(join(project.root, path), 'mine');
  symlinkSync(outside, join(project.root, 'link'));
  const queue = queueOf(await project.hub());
  const paths = ['clean.js', 'link/a.js', ...own];
  await queue.add('A', { accept: paths.map((path) => ({ path, content: 'given' })) });

  expect((await queue.take()).warnings).toHaveLength(4);
  const contents = ['clean.js', ...own].map((path) =>
    readFileSync(join(project.root, path), 'utf8'),
  );
  expect(contents).toEqual(['given', 'mine', 'mine', 'mine']);
  expect(readdirSync(outside)).toEqual([]);
});

test("add reads them from files, and a runner's agent finds only the visible one", async () => {
  const project = newProject();
  const [cwd, seen] = [join(project.root, 'test'), join(scratchFolder(), 'seen')];
  mkdirSync(cwd);
  for (const { path, content } of accept) writeFileSync(join(project.root, path), content);
  const flags = ['--kind', 'chore', '--accept', 'seen.js', '--accept-hidden', 'unseen.js'];
  expect((await project.cli(['add', 'Work', ...flags], { cwd })).stderr).toContain(
    'Agents can read test/unseen.js',
  );
  expect((await project.cli(['add', 'Other', '--accept', '../../a.js'], { cwd })).stderr).toContain(
    'leads outside',
  );
  expect((await project.cli(['show', '1'])).stdout).toContain(
    'test/seen.js, test/unseen.js (hidden)',
  );

  await project.cli(['run', '--exec', `cat test/* > '${seen}'; echo done > work.txt`]);
  expect(readFileSync(seen, 'utf8')).toBe(VISIBLE.content);
});

test("a runner's agent cannot change the tests of a task that is still to come", async () => {
  const project = newProject();
  const person = queueOf(await project.hub());
  const said = join(scratchFolder(), 'said');
  await person.add('A');
  await person.add('B', { accept });
  await person.set('B', 'blocked', { reason: 'Later' });

  const edit = `'${process.execPath}' '${BATON}' edit B --clear accept 2> '${said}'`;
  await project.cli(['run', '--exec', `${edit}; echo done > work.txt`]);
  expect(readFileSync(said, 'utf8')).toContain('OWN_TASK');
  expect((await person.get('B')).accept).toEqual(LISTED);
});
