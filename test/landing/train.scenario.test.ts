import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { completeByHand, outcomes } from '../runner/by-hand.ts';
import { BRANCH, finishes, scriptedRun } from '../runner/scripted-run.ts';
import { refusal } from '../support/project.ts';
import { checkout, scratchFolder } from '../support/repository.ts';
import { trainProject } from './train-project.ts';

test('a conflict inside a batch holds up nobody, and a dependent lands with its prerequisite', async () => {
  const project = await trainProject();
  const first = await completeByHand(project, 'a', { shared: 'a\n' });
  first.commit();
  await completeByHand(project, 'rival', { shared: 'rival\n' });
  const edit = (worktree) => {
    worktree.git('merge', first.git('rev-parse', 'HEAD'));
    worktree.write({ b: '' });
  };
  await completeByHand(project, 'b', edit, { dependencies: ['a'] });
  await completeByHand(project, 'c', { c: '' }, { dependencies: ['rival'] });

  const result = await project.call('land_work', {});

  expect(outcomes(result)).toEqual(['a landed', 'b landed', 'rival failed', 'c waiting']);
  expect(project.runs()).toBe(1);
});

test("a batch runs each task's checks and hidden tests, and keeps nothing that they print", async () => {
  const notes = scratchFolder();
  const own = `case $PWD in */landing-*) echo $BATON_TASK_ID >> ${notes}/own ;; esac`;
  const hidden = '[ ! -e c.test.sh ] || sh c.test.sh';
  const project = await trainProject(`${hidden}; [ ! -e b ]`, { checks: { own, hidden } });
  await completeByHand(project, 'a', { a: '' }, { checks: ['own'] });
  await completeByHand(project, 'b', { b: '' });
  const accept = [{ path: 'c.test.sh', content: 'echo the secret; test -e c\n', hidden: true }];
  await completeByHand(project, 'c', { c: '' }, { accept });

  expect(outcomes(await project.call('land_work', {}))).toEqual([
    'a landed',
    'b failed',
    'c landed',
  ]);

  expect(readFileSync(join(notes, 'own'), 'utf8')).toMatch(/^a\nb\nc\n/);
  expect(project.files()).toContain('c.test.sh');
  const repair = (await project.call('list_tasks', { status: 'queued' })).tasks[0].task_id;
  const told = await Promise.all([
    project.task(repair),
    ...['a', 'b'].map((task_id) => project.call('get_task', { task_id, part: 'check_output' })),
  ]);
  expect(JSON.stringify(told)).not.toContain('the secret');
});

test('a task that fails once and then passes alone lands, and no repair is queued', async () => {
  const project = await trainProject('[ $(wc -l < $NOTES/runs) != 1 ]');
  await project.complete(['a']);

  const { landings } = await project.call('land_work', {});

  expect(landings).toMatchObject([{ outcome: 'landed', repair_id: null }]);
  expect(project.runs()).toBe(2);
});

test('work that is sent back during the check stays out, and the rest of its batch lands', async () => {
  const project = await trainProject('until [ -e $NOTES/go ]; do sleep 0.05; done');
  await project.complete(['a', 'b', 'c']);

  const landing = project.call('land_work', {});
  await expect.poll(project.runs).toBe(1);
  await project.call('revise_work', { task_id: 'b', summary: 'Not like this' });
  writeFileSync(join(project.notes, 'go'), '');

  expect(outcomes(await landing)).toEqual(['a landed', 'c landed']);
  expect(project.files()).toEqual(['a', 'c']);
});

/** `a` and `b` are complete, and `b` has built on the work of `a` and edited it. */
async function chainOfTwo() {
  const project = await trainProject();
  await completeByHand(project, 'a', (worktree) => worktree.commit({ a: 'one\n' }));
  const edit = (worktree) => {
    worktree.git('merge', 'work-a');
    worktree.write({ a: 'two\n' });
  };
  await completeByHand(project, 'b', edit, { dependencies: ['a'] });
  return project;
}

test('work that was sent back does not land beneath its dependent', async () => {
  const project = await chainOfTwo();
  await project.call('revise_work', { task_id: 'a', summary: 'Not like this' });

  const { landings } = await project.call('land_work', {});

  expect(landings).toMatchObject([
    { task_id: 'b', outcome: 'refused', reason: expect.stringContaining('the work of a') },
  ]);
  expect(project.files()).toEqual([]);
});

test('reverting a whole batch by hand takes out each of its tasks', async () => {
  const project = await chainOfTwo();
  await project.call('land_work', {});
  expect(project.line('%s')).toEqual(['Land 2 tasks: a, b']);

  const batch = project.git('rev-parse', BRANCH);
  const landedAfterReverting = async (...commits: string[]) => {
    project.git('switch', BRANCH);
    for (const commit of commits) project.git('revert', '--no-edit', '-m', '1', commit);
    project.git('switch', 'main');
    const tasks = [await project.task('a'), await project.task('b')];
    return tasks.filter((task) => task.landed_commit).map((task) => task.task_id);
  };

  expect(await landedAfterReverting(batch, 'HEAD')).toEqual(['a', 'b']);
  expect(await landedAfterReverting(batch)).toEqual([]);
  // Each of these names only the revert before it, which Baton has already seen.
  expect(await landedAfterReverting('HEAD')).toEqual(['a', 'b']);
  expect(await landedAfterReverting('HEAD')).toEqual([]);
});

test.each([
  ['the pre-push hook', 'project', '.git/hooks/pre-push', 'PUSH_REFUSED'],
  ['the remote', 'remote', 'hooks/pre-receive', 'REMOTE_FAILED'],
])('a task whose push %s refuses holds up no other', async (_who, owner, hook, code) => {
  const project = await trainProject('true', { landing: { batch: 1 } });
  const remote = checkout(scratchFolder());
  remote.git('clone', '--quiet', '--bare', project.root, '.');
  project.git('remote', 'add', '--fetch', 'origin', remote.root);
  // Either hook is given the new commit as the second word of a line.
  const script = 'read _ new _; if git cat-file -e $new:a 2>/dev/null; then echo Not a; exit 1; fi';
  const place = { project, remote }[owner];
  place.write({ [hook]: `#!/bin/sh\n${script}\n` });
  chmodSync(place.path(hook), 0o755);
  await project.complete(['a', 'b']);

  const error = await refusal(project.call('land_work', { remote: 'origin' }));

  expect(error).toMatchObject({ code, message: expect.stringMatching(/Not a.*b landed/s) });
  expect(error.details.landings).toMatchObject([
    { task_id: 'a', outcome: 'refused', reason: expect.stringContaining('Not a') },
    { task_id: 'b', outcome: 'landed' },
  ]);
  expect(remote.git('diff', '--name-only', 'main', BRANCH)).toBe('b');
});

test("one run in Baton's checkout serves completion and landing, and an agent's pass never does", async () => {
  const project = await scriptedRun({
    files: { '.gitignore': 'helper\n' },
    settings: {
      checks: { test: 'echo $BATON_TASK_ID >> $NOTES/runs; [ ! -e b ] || [ -e helper ]' },
      landing: { batch: 16 },
    },
    tasks: { a: 'touch a' },
    other: '[ $BATON_TASK_ID = b ] && touch b helper || rm b',
  });

  await finishes(project.run('--no-preflight'));
  expect([project.note('runs'), project.landings()]).toEqual(['a\n', 'a: Do a']);

  await project.call('enqueue_task', { task_id: 'b', description: 'Leans on an ignored file' });
  const { stdout } = await project.run('--no-preflight');
  expect(stdout).toContain('fails when merged');
  expect(project.landedFiles()).not.toContain('b');
});
