import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { BRANCH, finishes, scriptedRun } from './scripted-run.ts';

/** Writes `bad` the first time, and `good` once its brief says why that was taken out. */
const redoes = (file: string) =>
  `[ ! -e ${file} ] || exit 1
   if grep -q 'It is bad' "$BATON_BRIEF_FILE"; then echo good; else echo bad; fi > ${file}`;

const WHY = ['--reason', 'It is bad'];

describe('baton revert', () => {
  test('takes landed dependents only when told to, and all of it can land again', async () => {
    const project = await scriptedRun({
      tasks: {
        a: redoes('a.txt'),
        other: 'echo other > other.txt',
        b: { script: 'cp a.txt b.txt', dependencies: ['a'] },
      },
    });
    await finishes(project.run());
    await project.call('enqueue_task', { task_id: 'c', description: 'C', dependencies: ['b'] });
    const tip = project.git('rev-parse', BRANCH);

    const refused = await project.cli(['revert', 'a']);
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('builds on a: b.') });
    expect(project.git('rev-parse', BRANCH)).toBe(tip);

    const result = await project.cli(['revert', 'a', ...WHY, '--with-dependents', '--json']);
    expect(JSON.parse(result.stdout)).toMatchObject({ reverted: ['a', 'b'], waiting: ['c'] });
    expect(project.git('diff', '--name-status', tip, BRANCH)).toBe('D\ta.txt\nD\tb.txt');
    expect(project.git('log', '-1', '--format=%B', BRANCH)).toMatch(
      /^Revert "a: Do a"\n\nIt is bad/,
    );
    expect(await project.task('a')).toMatchObject({ ready: true, landed_commit: null });
    expect(await project.task('c')).toMatchObject({ ready: false, reason: 'waits for b' });
    expect((await finishes(project.cli(['revert', 'a']))).stdout).toContain('reverted already');
    expect(project.git('rev-list', '--count', `${tip}..${BRANCH}`)).toBe('1');
    expect((await project.cli(['revert', 'c'])).stderr).toContain('has landed nothing');

    await project.call('update_task_status', { task_id: 'c', status: 'cancelled' });
    await finishes(project.run());
    expect([project.landed('a.txt'), project.landed('b.txt')]).toEqual(['good', 'good']);
  });

  test('takes out every landing of work that was revised, and recalls work in review', async () => {
    const project = await scriptedRun({ tasks: { a: 'echo more >> a.txt' } });
    await finishes(project.run());
    await project.call('revise_work', { task_id: 'a', summary: 'More' });
    await finishes(project.run());
    expect(project.landed('a.txt')).toBe('more\nmore');
    project.write({ 'baton.yaml': 'review: { person: always }\n' });
    project.git('add', '.');
    project.git('commit', '-m', 'Review everything');
    writeFileSync(join(project.notes, 'b.sh'), 'echo b > b.txt');
    await project.call('enqueue_task', { task_id: 'b', description: 'B', dependencies: ['a'] });
    await project.run();
    expect((await project.task('b')).status).toBe('in_review');

    await project.call('revert_work', { task_id: 'a' });

    expect(project.landedFiles()).not.toContain('a.txt');
    expect(await project.task('b')).toMatchObject({ status: 'queued', reason: 'waits for a' });
    expect((await project.call('list_decisions', {})).total).toBe(0);
  });

  test.each([
    {
      trouble: 'conflicts',
      later: 'echo later >> list.txt',
      mend: `grep -q '^>>>>>>>' list.txt && printf 'first\\nlater\\n' > list.txt`,
      list: 'first\nlater',
    },
    {
      trouble: 'fails',
      later: 'echo a > needs',
      mend: 'grep -q a list.txt || rm needs',
      list: 'first',
    },
  ])('hands a revert that $trouble to an agent', async ({ trouble, later, mend, list }) => {
    const project = await scriptedRun({
      files: { 'list.txt': 'first\n' },
      settings: { checks: { needs: '[ ! -e needs ] || grep -qxf needs list.txt' } },
      tasks: { a: 'echo a >> list.txt', later },
      other: mend,
    });
    await finishes(project.run());
    const tip = project.git('rev-parse', BRANCH);

    const result = await project.call('revert_work', { task_id: 'a' });

    expect(result).toMatchObject({ outcome: 'handed_to_agent', commit: null });
    expect(result.reason).toContain(trouble);
    expect(project.git('rev-parse', BRANCH)).toBe(tip);
    expect((await project.task('a')).reason).toBe(`waits for ${result.revert_task}`);
    await project.call('update_task_status', { task_id: 'a', status: 'cancelled' });
    await finishes(project.run());
    expect(project.landed('list.txt')).toBe(list);
  });

  test('is finished by a repeat when it is killed just after the branch has moved', async () => {
    const project = await scriptedRun({ tasks: { a: redoes('a.txt') } });
    await finishes(project.run());
    const realGit = project.git('--exec-path');
    const git = join(project.notes, 'git');
    writeFileSync(
      git,
      `#!/bin/sh\n"${realGit}/git" "$@"; code=$?
       case "$*" in *update-ref*refs/heads/${BRANCH}*) kill -9 $PPID;; esac; exit $code`,
    );
    chmodSync(git, 0o755);

    await project.cli(['revert', 'a', ...WHY], {
      env: { PATH: `${project.notes}:${process.env.PATH}` },
    });

    expect(project.landedFiles()).not.toContain('a.txt');
    expect(await project.task('a')).toMatchObject({ status: 'complete', landed_commit: null });
    expect((await project.cli(['revert', 'a', ...WHY])).code).toBe(0);
    await finishes(project.run());
    expect(project.landed('a.txt')).toBe('good');
    expect(project.landings().split('\n')).toEqual(['a: Do a', 'Revert "a: Do a"', 'a: Do a']);
  });
});
