import { statSync, truncateSync, utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { completeByHand, outcomes } from '../runner/by-hand.ts';
import { BRANCH, finishes, scriptedRun, WITH_SIGNALS } from '../runner/scripted-run.ts';
import { claimedTask } from '../submissions/claimed.ts';
import { newProject } from '../support/project.ts';
import { checkout } from '../support/repository.ts';

const files = { 'old.txt': 'one\r\ntwo\r\n', 'other.txt': 'one\r\n', notes: '1\n2\n3\n4\n5\n' };

/** Git reads a file again, and finds its line ends wrong, only if the file looks new to it. */
const TOUCH = 'touch -d 2020-01-01T00:00:00 old.txt other.txt';

/** The rule comes after the files, which are never renormalised. */
function addRule(project) {
  project.write({ '.gitattributes': '*.txt text eol=lf\n' });
  project.git('add', '.gitattributes');
  project.git('commit', '-qm', 'Use LF');
}

async function land(check: string, tasks: Record<string, unknown>) {
  const landing = `case $PWD in */landing-*) ${check} ;; esac`;
  const project = newProject({ files, settings: { checks: { test: landing } } });
  addRule(project);
  for (const [id, work] of Object.entries(tasks)) await completeByHand(project, id, work);
  return { project, result: await (await project.hub()).call('land_work', {}) };
}

test('a file that was committed with the wrong line ends is not put down to the checks', async () => {
  const { project, result } = await land(TOUCH, { a: { a: '' } });

  expect(outcomes(result)).toEqual(['a landed']);
  expect(project.git('diff', '--name-only', 'main', BRANCH)).toBe('a');
});

test('a check that really edits such a file has not passed', async () => {
  const { result } = await land('echo three >> old.txt', { a: { a: '' } });

  expect(result.landings).toMatchObject([
    { outcome: 'failed', reason: expect.stringContaining('the checks change old.txt') },
  ]);
});

test('an edit to such a file lands, also by a merge with other work', async () => {
  const { project, result } = await land(TOUCH, {
    a: { notes: 'a\n2\n3\n4\n5\n' },
    b: { notes: '1\n2\n3\n4\nb\n', 'old.txt': 'edited\n' },
  });

  expect(outcomes(result)).toEqual(['a landed', 'b landed']);
  expect(project.git('show', `${BRANCH}:old.txt`)).toBe('edited');
  expect(project.git('diff', '--name-only', 'main', BRANCH)).toBe('notes\nold.txt');
});

test("such a file is no part of a runner's work, and keeps no worktree from being removed", async () => {
  const project = await scriptedRun({
    files,
    settings: { checks: { test: TOUCH } },
    tasks: { a: `${TOUCH}; touch a` },
  });
  addRule(project);

  await finishes(project.run('--no-preflight'));

  expect(project.git('diff', '--name-only', 'main', BRANCH, '--', ':!.agents')).toBe('a');
  expect(project.git('worktree', 'list').split('\n')).toHaveLength(1);
});

test('a revert converts no such file, and gives back the very bytes of one that was edited', async () => {
  const { project } = await land('true', { a: { a: '', 'old.txt': 'edited\n' } });

  expect((await project.cli(['revert', 'a'])).code).toBe(0);

  expect(project.git('diff', '--name-only', 'main', BRANCH)).toBe('');
});

test('a conflict over such a file is a conflict like any other', async () => {
  const project = newProject({ files });
  await completeByHand(project, 'a', (worktree) => {
    worktree.git('rm', 'other.txt');
    worktree.write({ 'old.txt': 'edited\n' });
  });
  project.commit({ 'other.txt': 'changed\r\n' });
  addRule(project);

  const { landings } = await (await project.hub()).call('land_work', {});

  expect(landings).toMatchObject([
    { outcome: 'failed', reason: expect.stringMatching(/conflicts with .* in other.txt/) },
  ]);
});

test("a runner that is killed in a merge does not make such a file's removal a part of the work", async () => {
  const project = await scriptedRun({
    files,
    tasks: { a: `[ -e a ] && exit; ${TOUCH}; touch a; signal working $PWD; await never` },
  });
  addRule(project);
  const stopped = project.start('--no-preflight');
  const worktree = checkout(await project.signalled('working'));
  stopped.child.kill('SIGINT');
  await stopped.finished;
  await completeByHand(project, 'b', { 'old.txt': 'edited\n', slow: 'new\n' });
  await project.call('land_work', {});
  // Holds up the merge of that landing into the first task's worktree.
  const hold = `${WITH_SIGNALS} if [ -e a ]; then signal merging; await killed; fi; cat`;
  project.git('config', 'filter.hold.smudge', hold);
  project.write({ '.git/info/attributes': 'slow filter=hold\n' });

  const killed = project.start('--no-preflight');
  await project.signalled('merging');
  killed.child.kill('SIGKILL');
  await killed.finished;
  project.signal('killed');
  await expect.poll(() => worktree.git('log', '-1', '--format=%s')).toContain('Merge');
  await project.run('--no-preflight');

  expect(project.git('diff', '--name-only', 'main', BRANCH, '--', ':!.agents')).toBe(
    'a\nold.txt\nslow',
  );
});

test('a large file is not read if its size shows that it was edited', async () => {
  const project = newProject({ files: { 'data.bin': 'small' } });
  const file = project.path('data.bin');
  truncateSync(file, 50_000_000);
  // Most file systems note the next reading of a file that was last read before it was written.
  utimesSync(file, 0, new Date());
  const hub = await project.hub();
  await hub.call('enqueue_task', { description: 'Starts beside an edit of the user' });

  await hub.call('dequeue_task', { worker_id: 'one' });

  expect(statSync(file).atimeMs).toBe(0);
});

test('a large file with its committed bytes is still told from one of the same size', async () => {
  const { queue, sh, diff } = await claimedTask({
    files: { 'old.txt': 'one\r\n'.repeat(1_000_000), 'other.txt': 'one\r\n' },
    before: "echo '*.txt text' > .gitattributes; git add .gitattributes; git commit -qm 'Use LF'",
  });
  sh(`printf 'two\\r\\n' > other.txt; ${TOUCH}`);

  await queue.finish('A');

  expect(await diff()).toEqual(['other.txt +1 -1']);
});
