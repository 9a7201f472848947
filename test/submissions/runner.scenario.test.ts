import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BRANCH, finishes, scriptedRun, WITH_SIGNALS } from '../runner/scripted-run.ts';
import { TOKEN } from './claimed.ts';

const COMMIT = 'git add -A; git commit -qm Work';

const workOn = (project) =>
  project.git('diff', '--name-only', 'main', BRANCH, '--', ':!.agents').split('\n');

test('the files of a worktree whose .git was removed or replaced land as ordinary files', async () => {
  const project = await scriptedRun({
    tasks: {
      removed: 'touch a.txt; rm .git',
      replaced: `touch b.txt; rm .git; git init -q; ${COMMIT}`,
    },
  });

  const { code, stdout } = await project.run();

  expect(code, stdout).toBe(0);
  expect(workOn(project)).toEqual(['a.txt', 'b.txt']);
  expect(stdout).toMatch(/its \.git is kept in /);
});

test('an agent hears what cannot be committed, and may mend it without changing a file', async () => {
  const first = (script, then) => `if [ $BATON_ATTEMPT = 1 ]; then ${script}; else ${then}; fi`;
  const project = await scriptedRun({
    tasks: {
      nested: first('mkdir web; cd web; git init -q; touch app.js', 'rm -rf web/.git'),
      stashed: first('echo x > README.md; git stash -q; touch a.txt', 'git stash pop'),
      history: `echo ${TOKEN} > key.js; ${COMMIT}; rm key.js; touch b.txt; ${COMMIT}`,
    },
  });

  await finishes(project.run());

  expect(project.note('nested.1.2.md')).toContain('rm -rf web/.git');
  expect(project.note('stashed.1.2.md')).toContain('git stash pop');
  expect(workOn(project)).toEqual(['README.md', 'a.txt', 'b.txt', 'web/app.js']);
  expect(project.git('log', '-p', BRANCH)).not.toContain(TOKEN);
});

test('work that stays unfit lands in no part, and stays in the worktree that the run names', async () => {
  const script = `[ $BATON_RUN$BATON_ATTEMPT = 11 ] || exit 1
    touch a.txt; echo ${TOKEN} >> README.md; ${COMMIT}; mkdir web; cd web; git init -q; echo precious > app.js`;
  const project = await scriptedRun({ tasks: { a: script } });

  const { stdout } = await project.run();
  await project.call('clean_worktrees', {});

  const [, worktree] = /kept in (\S+): README\.md, web/.exec(stdout);
  expect(project.landings()).toBe('');
  expect(readFileSync(join(worktree, 'web/app.js'), 'utf8')).toBe('precious\n');
  expect(readFileSync(join(worktree, 'README.md'), 'utf8')).toContain(TOKEN);
  expect(project.git('log', '-p', '--all')).not.toContain(TOKEN);
});

test('commits that the agent switched away from are kept under a ref that the task shows', async () => {
  const script = `touch first.txt; ${COMMIT}; git switch -q --detach main; touch second.txt`;
  const project = await scriptedRun({ tasks: { a: script } });

  const { stdout } = await finishes(project.run());

  const [ref] = (await project.task('a')).claims[0].saved_work.set_aside;
  expect(workOn(project)).toEqual(['second.txt']);
  expect(project.git('diff', '--name-only', 'main', ref)).toBe('first.txt');
  expect(stdout).toContain(ref);
});

test('the finished work of an agent that exits with 1 is checked when the next adds nothing', async () => {
  const project = await scriptedRun({
    settings: { checks: { test: 'test -e a.txt' } },
    tasks: { a: '[ -e a.txt ] || { touch a.txt; exit 1; }' },
  });

  await finishes(project.run());

  expect(project.launches()).toEqual(['a exec-1 1.1', 'a exec-1 2.1']);
  expect(await project.task('a')).toMatchObject({
    evidence: 'verified',
    landed_commit: expect.any(String),
  });
});

test('work that replaced a folder with a file can be taken up by the next run', async () => {
  const project = await scriptedRun({
    files: { 'dir/a.txt': 'a\n' },
    tasks: { a: '[ -f dir ] || { rm -r dir; echo file > dir; exit 1; }' },
  });

  await finishes(project.run());

  expect(project.landed('dir')).toBe('file');
});

test('an agent whose task is edited as it works is launched again with the new text', async () => {
  const script =
    'grep -o "Paint it [a-z]*" "$BATON_BRIEF_FILE" | tail -1 > a.txt; signal began; await edited';
  const project = await scriptedRun({
    tasks: { a: { script, title: 'Paint', description: 'Paint it red' } },
  });
  const run = project.start();
  await project.signalled('began');

  await project.call('edit_task', { task_id: 'a', description: 'Paint it blue' });
  project.signal('edited');

  await finishes(run.finished);
  expect(project.landed('a.txt')).toBe('Paint it blue');
  expect(project.launches()).toEqual(['a exec-1 1.1', 'a exec-1 1.2']);
  expect(await project.task('a')).toMatchObject({ attempts: 0, retry_count: 0 });
});

test("a check's by-products do not land after a kill, and are moved rather than deleted", async () => {
  const check = `${WITH_SIGNALS} touch report-$$.out; signal checking; await resumed`;
  const project = await scriptedRun({
    settings: { checks: { test: check } },
    tasks: { a: `echo work > a.txt; ${COMMIT}; true` },
  });
  const run = project.start('--no-preflight');
  await project.signalled('checking');
  run.child.kill('SIGKILL');
  await run.finished;
  project.signal('resumed');

  const { code, stdout } = await project.run('--no-preflight');

  expect(code, stdout).toBe(0);
  expect(workOn(project)).toEqual(['a.txt']);
  expect(readdirSync(/moved to (\S+)\./.exec(stdout)[1])).toEqual([
    expect.stringMatching(/^report-/),
  ]);
});

test('a kill just after the log is committed gives the same result as none', async () => {
  const project = await scriptedRun({ tasks: { a: 'touch a.txt' } });
  const realGit = project.git('--exec-path');
  // The runner ends a job by resetting the task's branch to the commit that has the log.
  project.write({
    '.git/bin/git': `#!/bin/sh
      "${realGit}/git" "$@" || exit
      case "$*" in "reset --quiet "*[0-9a-f]" --") kill -9 $PPID ;; esac`,
  });
  chmodSync(project.path('.git/bin/git'), 0o755);
  const env = { PATH: `${project.path('.git/bin')}:${process.env.PATH}` };
  const killed = await project.cli(['run', '--exec', project.agent], { env });
  expect([killed.code, project.landings()]).toEqual([null, '']);

  await finishes(project.run());

  expect(project.landedFiles()).toEqual(
    expect.arrayContaining(['a.txt', expect.stringContaining('.agents/sessions/')]),
  );
  expect(project.git('worktree', 'list').split('\n')).toHaveLength(1);
});
