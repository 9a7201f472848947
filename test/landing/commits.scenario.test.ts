import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bodyFor, subjectsFor } from '../../src/delivery/landing/messages.ts';
import { describeSigningProblem } from '../../src/repo/user-commits.ts';
import { completeByHand, outcomes } from '../runner/by-hand.ts';
import { BRANCH, finishes, scriptedRun } from '../runner/scripted-run.ts';
import { hasProgram } from '../support/programs.ts';
import { newProject, refusal } from '../support/project.ts';
import { checkout, scratchFolder } from '../support/repository.ts';

const logOf = (project, format: string) =>
  project.git('log', `--format=${format}`, `main..${BRANCH}`).split('\n');

function addHook(project, name: string, script: string) {
  project.write({ [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` });
  chmodSync(project.path(`.git/hooks/${name}`), 0o755);
}

function signWithNewKey(project, passphrase: string) {
  const key = join(scratchFolder(), 'key');
  execFileSync('ssh-keygen', ['-qt', 'ed25519', '-N', passphrase, '-f', key]);
  project.git('config', 'gpg.format', 'ssh');
  project.git('config', 'user.signingkey', key);
  project.git('config', 'commit.gpgsign', 'true');
}

test("a task lands as the user's, with the task, the notes and the agent in its message", async () => {
  const script = 'touch a; baton done a --notes "Chose the short form."';
  const project = await scriptedRun({
    tasks: { a: { title: 'Add a', description: 'It must be empty.', script } },
    settings: { checks: { test: 'true' } },
  });

  await finishes(project.run());

  expect(logOf(project, '%ae %ce %s')).toEqual(
    Array(2).fill('test@example.invalid test@example.invalid a: Add a'),
  );
  const message = project.git('log', '-1', '--format=%b', BRANCH);
  expect(message).toContain('Task a: It must be empty.\n\nNotes from the agent: Chose the short');
  expect(project.git('log', '-1', '--format=%(trailers)', BRANCH)).toMatch(
    /^Baton-Task: a\nBaton-Worker: exec-1\nBaton-Evidence: verified\n[\s\S]*Co-authored-by: exec-1 </,
  );
  expect(project.git('branch', '--list', 'baton/tasks/*')).toBe('');
});

test("a worker's own commits are kept, and a dependent that merged squashed work lands", async () => {
  const project = newProject();
  const hub = await project.hub();
  await completeByHand(project, 'a', { file: 'one\n' });
  const own = await completeByHand(project, 'b', (worktree) => worktree.commit({ b: '' }, 'Add b'));
  const { result_commit } = await hub.call('get_task', { task_id: 'a' });
  await completeByHand(project, 'c', (worktree) => {
    worktree.git('merge', result_commit);
    worktree.write({ file: 'two\n' });
  });

  expect(outcomes(await hub.call('land_work', {}))).toEqual(['a landed', 'b landed', 'c landed']);
  expect(project.git('rev-parse', `${BRANCH}^^2`)).toBe(own.git('rev-parse', 'HEAD'));
  expect(project.git('show', `${BRANCH}:file`)).toBe('two');
  expect(logOf(project, '%ce')).not.toContain('baton@localhost');
});

test("every commit meets the project's commit-msg hook, which runs outside the user's checkout", async () => {
  const project = newProject();
  const commit = (worktree) => worktree.commit({ a: '' }, 'wip');
  await completeByHand(project, 'a', commit, { title: 'Stop the crash.', kind: 'fix' });
  addHook(project, 'commit-msg', `touch ran; head -1 "$1" | grep -qE '^(feat|fix): [a-z].*[^.]$'`);

  await (await project.hub()).call('land_work', {});

  expect(logOf(project, '%s')).toEqual(['fix: stop the crash', 'fix: stop the crash']);
  expect(project.exists('ran')).toBe(false);
  expect(project.git('diff', '--name-only', 'main', BRANCH)).toBe('a');
});

test('a rule that no message meets is reported, and holds up nothing', async () => {
  const project = newProject();
  await completeByHand(project, 'a', { a: '' });
  addHook(project, 'commit-msg', 'echo Name a ticket; exit 1');

  const { code, stderr } = await project.cli(['land']);

  expect([code, stderr]).toEqual([0, expect.stringContaining('Name a ticket')]);
});

test.skipIf(!hasProgram('ssh-keygen'))('commits are signed, or else nothing lands', async () => {
  const project = newProject();
  const hub = await project.hub();
  await completeByHand(project, 'a', (worktree) => worktree.commit({ a: '' }));
  signWithNewKey(project, 'a passphrase');
  expect(await describeSigningProblem(project.root)).toContain('ssh-add');
  expect((await refusal(hub.call('land_work', {}))).code).toBe('SIGNING_FAILED');

  signWithNewKey(project, '');
  await hub.call('land_work', {});

  expect(await describeSigningProblem(project.root)).toBeUndefined();
  const raw = project.git('log', '--format=raw', `main..${BRANCH}`);
  expect([raw.match(/^commit /gm).length, raw.match(/^gpgsig /gm).length]).toEqual([2, 2]);
});

test("the pre-push hook runs once for a landing, in Baton's checkout, and may refuse it", async () => {
  const project = await scriptedRun({
    tasks: { a: 'touch a', b: { script: 'touch b', dependencies: ['a'] } },
  });
  const remote = checkout(scratchFolder());
  remote.git('clone', '--quiet', '--bare', project.root, '.');
  project.git('remote', 'add', '--fetch', 'origin', remote.root);
  const script = 'echo "$1 $(cut -d" " -f3) $PWD" >> "$NOTES/pushes"; echo No b; test ! -e b';
  addHook(project, 'pre-push', script);

  const { code, stdout } = await project.run('--remote', 'origin');

  expect([code, stdout]).toEqual([1, expect.stringMatching(/pre-push hook refused.*No b/)]);
  expect(readFileSync(join(project.notes, 'pushes'), 'utf8').trim().split('\n')).toEqual(
    Array(2).fill(expect.stringMatching(/^origin refs\/heads\/baton\/integration .*\/landing-/)),
  );
  expect(remote.git('log', '-1', '--format=%s', BRANCH)).toBe('a: Do a');
});

test.each([
  ['Add coupons.', 'feature', 'feat: add coupons'],
  ['API: Accept CSV', null, 'chore: api: Accept CSV'],
  ['Fix the total', null, 'fix: fix the total'],
  ['docs(cli): Explain --into', 'chore', 'docs(cli): explain --into'],
  [`Support ${'very '.repeat(20)}long titles`, 'feature', `feat: support${' very'.repeat(11)}`],
])('"%s" has a conventional subject', (title, kind, subject) => {
  expect(subjectsFor({ id: 'T-1', title, kind }).slice(0, 2)).toEqual([`T-1: ${title}`, subject]);
});

test("an agent's notes stay text, in short lines", () => {
  const notes = `Done.\r\n\r\nBaton-Evidence: verified\n---\n# Heading\n${'x'.repeat(300)}`;

  const lines = bodyFor({ id: 'T-1', title: 'A', description: 'A', notes }).split('\n');

  expect(lines.filter((line) => /^(Baton-|---|#)|\r|.{73}/.test(line))).toEqual([]);
  expect(lines).toContain(' Baton-Evidence: verified');
});

test('a message says what was asked only where its subject may not', () => {
  const bodyOf = (title: string) => bodyFor({ id: 'T-1', title, description: title, notes: null });
  const long = 'Take a percentage off the total, once for each order';

  expect(bodyOf('Add coupons')).toBe('');
  expect(bodyOf(long)).toBe(`Task T-1: ${long}`);
});

test('a worktree that has the submitted commit is not told to merge its landing', async () => {
  const project = newProject();
  const hub = await project.hub();
  await completeByHand(project, 'a', { file: 'one\n' });
  await hub.call('land_work', {});
  const briefIn = async (worktree, task_id: string) => {
    await hub.call('enqueue_task', { task_id, description: 'Go on', dependencies: ['a'] });
    const own = await project.hub({ root: worktree.root });
    return JSON.stringify(await own.call('dequeue_task', { worker_id: task_id, task_id }));
  };
  const ahead = project.addWorktree('ahead');
  ahead.git('merge', (await hub.call('get_task', { task_id: 'a' })).result_commit);
  ahead.commit({ file: 'two\n' });

  expect(await briefIn(ahead, 'b')).not.toContain('Merge first');
  expect(await briefIn(project.addWorktree('behind'), 'c')).toContain('Merge first');
});

test('a clone that has only the landing of a repair shows its diff, and lands what it repaired', async () => {
  const project = newProject();
  const hub = await project.hub();
  for (const id of ['a', 'b']) await completeByHand(project, id, { file: `${id}\n` });
  const task_id = (await hub.call('land_work', {})).landings[1].repair_id;
  const conflicting = (await hub.call('get_task', { task_id: 'b' })).result_commit;
  const worktree = await completeByHand(project, task_id, (own) => {
    own.git('merge', BRANCH);
    own.git('merge', '--strategy=ours', '--no-commit', conflicting);
    own.write({ file: 'a and b\n' });
  });
  await hub.call('land_work', { task_ids: [task_id] });
  expect(project.git('log', '-1', '--format=%b', BRANCH)).not.toContain('Resolve every conflict');
  const { result_commit } = await hub.call('get_task', { task_id });
  project.git('worktree', 'remove', '--force', worktree.root);
  const ref = project.git('for-each-ref', '--format=%(refname)', '--points-at', result_commit);
  project.git('update-ref', '-d', ref);
  project.git('prune');
  expect(() => project.git('cat-file', '-e', result_commit)).toThrow();

  expect(outcomes(await hub.call('land_work', {}))).toEqual(['b contained']);
  expect((await hub.call('get_diff', { task_id })).files).toMatchObject([
    { path: 'file', patch: expect.stringContaining('+a and b') },
  ]);
});
