import { expect, test } from 'vitest';
import { BRANCH, finishes, scriptedRun } from './scripted-run.ts';

test('a worktree gets the ignored files and the set-up, and only the work lands', async () => {
  const project = await scriptedRun({
    files: { '.gitignore': 'local.conf\n' },
    settings: {
      worktrees: { copy: ['local.conf'], setup: 'cp local.conf installed.txt' },
      checks: { test: 'touch coverage.txt; test -e installed.txt && ! grep -s draft a.txt' },
    },
    tasks: { a: '[ $BATON_ATTEMPT = 1 ] && echo draft > a.txt || cp installed.txt a.txt' },
  });
  project.write({ 'local.conf': 'mine' });

  await finishes(project.run());

  expect(project.landed('a.txt')).toBe('mine');
  expect(project.git('diff', '--name-only', 'main', BRANCH, '--', ':!.agents')).toBe('a.txt');
  expect(project.git('worktree', 'list').split('\n')).toHaveLength(1);
});

test('a set-up that fails stops the run with its output, and costs no attempt', async () => {
  const project = await scriptedRun({
    settings: { worktrees: { setup: 'echo No space left; exit 1' } },
    tasks: { a: 'touch a.txt', b: 'touch b.txt' },
  });

  const { code, stdout } = await project.run('--no-preflight');

  expect(code).toBe(1);
  expect(stdout).toContain('No space left');
  expect(project.launches()).toEqual([]);
  expect(await project.task('a')).toMatchObject({ status: 'queued', retry_count: 0 });
});

test('whatever an agent does with git, its work lands without its credentials', async () => {
  const project = await scriptedRun({
    settings: { runner: { folder: 'trees' } },
    tasks: {
      switches: 'git switch -qc elsewhere; touch switched.txt',
      locks: 'touch locked.txt "$(git rev-parse --git-path index.lock)"',
      leaks: 'echo KEY=1 > .env; touch leaked.txt; git add .; git commit -qm All',
      japanese: { title: '請求書を作る 🧾 $(touch hacked)', script: 'touch "請求書 1.txt"' },
    },
  });
  const main = project.git('rev-parse', 'main');

  const { code, stdout } = await project.run('--workers', '2');

  expect(code, stdout).toBe(0);
  expect(project.git('diff', '-z', '--name-only', 'main', BRANCH, '--', ':!.agents')).toBe(
    'leaked.txt\0locked.txt\0switched.txt\0請求書 1.txt\0',
  );
  expect(project.git('log', '--full-history', BRANCH, '--', '.env')).toBe('');
  expect(stdout).toMatch(/left out.*\.env/);
  expect(project.git('rev-parse', 'main', 'elsewhere')).not.toContain(
    project.git('rev-parse', BRANCH),
  );
  expect([project.git('rev-parse', 'main'), project.git('status', '--porcelain')]).toEqual([
    main,
    '',
  ]);
});

test('tasks with overlapping scopes run one after the other, each on the last one', async () => {
  const task = { scope: ['list.txt'], script: 'echo $BATON_TASK_ID >> list.txt' };
  const project = await scriptedRun({ tasks: { a: task, b: task } });

  await finishes(project.run('--workers', '2'));

  expect(project.landed('list.txt')).toBe('a\nb');
});
