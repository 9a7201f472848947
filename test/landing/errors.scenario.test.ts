import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { completeByHand, outcomes } from '../runner/by-hand.ts';
import { BRANCH } from '../runner/scripted-run.ts';
import { newProject, refusal } from '../support/project.ts';
import { refusalsIn } from '../support/refusals.ts';
import { checkout, scratchFolder } from '../support/repository.ts';

test('nothing lands where the branch cannot be made, moved or pushed', async () => {
  const project = newProject();
  const { call } = await project.hub();
  const refuses = await refusalsIn(project);
  await completeByHand(project, 'a', { 'a.txt': 'a\n' });
  const land = (input) => () => call('land_work', input);

  await refuses(
    land({ into: 'work-a/next' }),
    'BRANCH_NAME_TAKEN',
    'work-a/next beside your branch work-a',
  );
  await refuses(
    land({ into: 'main' }),
    'BRANCH_CHECKED_OUT',
    `main is checked out in ${project.root}`,
  );
  await refuses(land({ remote: 'origin' }), 'UNKNOWN_REMOTE', 'no remote "origin"');

  const origin = checkout(scratchFolder());
  origin.git('init', '--quiet', '--bare');
  project.git('remote', 'add', 'origin', origin.root);
  const hooks = scratchFolder();
  writeFileSync(join(hooks, 'pre-push'), '#!/bin/sh\necho Not on Fridays; exit 1', { mode: 0o755 });
  project.git('config', 'core.hooksPath', hooks);
  await refuses(land({ remote: 'origin' }), 'PUSH_REFUSED', /pre-push hook.*Not on Fridays/);
  expect(origin.git('for-each-ref')).toBe('');

  project.git('switch', '--quiet', '--orphan', 'empty');
  await refuses(land({}), 'NO_COMMITS', 'Make the first one');
});

test('a revert takes out nothing unless it can take out just what was asked', async () => {
  const project = newProject();
  const { call } = await project.hub();
  const refuses = await refusalsIn(project);
  await completeByHand(project, 'a', { 'a.txt': 'a\n' });
  await completeByHand(project, 'b', { 'b.txt': 'b\n' }, { dependencies: ['a'] });
  await completeByHand(project, 'clash', { 'a.txt': 'another\n' });
  const { landings } = await call('land_work', {});
  expect(outcomes({ landings }).sort()).toEqual(['a landed', 'b landed', 'clash failed']);
  const revert =
    (task_id, fields = {}) =>
    () =>
      call('revert_work', { task_id, ...fields });

  await refuses(revert('a'), 'HAS_LANDED_DEPENDENTS', /builds on a: b\..*--with-dependents/);
  await refuses(revert('clash'), 'NOT_LANDED', /clash has landed nothing.*baton revise/);
  await refuses(revert('TASK-001'), 'IS_A_REPAIR', 'TASK-001 only made clash land');
  project.git('branch', 'release');
  await refuses(revert('b', { into: 'release' }), 'NOT_ON_BRANCH', 'b did not land on release');

  const clone = checkout(scratchFolder());
  clone.git('clone', '--quiet', '--no-local', '--single-branch', project.root, '.');
  const there = await project.hub({
    root: clone.root,
    database: project.path('.git/baton/hub.db'),
  });
  await refuses(
    () => there.call('get_diff', { task_id: 'b' }),
    'COMMIT_NOT_FOUND',
    /commit \w{40}, which this clone lacks/,
  );
  await refuses(
    () => there.call('revert_work', { task_id: 'b' }),
    'COMMIT_MISSING',
    'lacks the commits of b',
  );
});

test.for([
  ['BRANCH_GONE', `git branch -D ${BRANCH}`, `${BRANCH} was deleted`],
  [
    'BRANCH_BUSY',
    `git branch -f ${BRANCH} $(git commit-tree -p ${BRANCH} -m Again $(printf '100644 blob %s\\tother\\n' $(echo $$ | git hash-object -w --stdin) | git mktree))`,
    `${BRANCH} kept moving`,
  ],
])(
  '%s leaves the work waiting, when the branch changes under each check',
  async ([code, meddle, words]) => {
    const checks = { test: `case $PWD in */landing-*) ${meddle} ;; esac` };
    const project = newProject({ settings: { checks } });
    const { call } = await project.hub();
    await completeByHand(project, 'a', { 'a.txt': 'a\n' });

    expect(await refusal(call('land_work', {}))).toMatchObject({
      code,
      message: expect.stringContaining(words),
    });
    expect(await call('get_task', { task_id: 'a' })).toMatchObject({
      status: 'complete',
      landed_commit: null,
    });
    expect((await call('list_tasks', {})).total).toBe(1);
  },
);
