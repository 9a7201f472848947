import { expect, test } from 'vitest';
import { newProject, onEachDatabase, refusal } from '../support/project.ts';
import { completeByHand, outcomes } from './by-hand.ts';
import { BRANCH, finishes, scriptedRun } from './scripted-run.ts';

const NOT_BOTH = { checks: { test: '! { [ -e left ] && [ -e right ] && echo Both are here; }' } };

onEachDatabase('landing work that was done by hand', (database) => {
  test('two changes that fail only together give a repair task with the facts', async () => {
    const project = newProject({ database, settings: NOT_BOTH });
    const hub = await project.hub();
    await completeByHand(project, 'a', { left: '' });
    await completeByHand(project, 'b', { right: '' });
    await completeByHand(project, 'c', { other: '' }, { dependencies: ['b'] });

    const first = await hub.call('land_work', {});

    expect(outcomes(first)).toEqual(['a landed', 'b failed', 'c waiting']);
    const { repair_id } = first.landings[1];
    const { description } = await hub.call('get_task', { task_id: repair_id });
    expect(description).toMatch(/Both are here[\s\S]*a: Do a/);
    expect(outcomes(await hub.call('land_work', {}))).toEqual(['b waiting', 'c waiting']);

    await completeByHand(project, repair_id, (worktree) => {
      worktree.git('merge', BRANCH);
      worktree.git('merge', /git merge (\w{40})/.exec(description)[1]);
      worktree.git('mv', 'right', 'centre');
    });
    expect(outcomes(await hub.call('land_work', {}))).toEqual([
      `${repair_id} landed`,
      'b contained',
      'c landed',
    ]);
    expect(project.git('diff', '--name-only', 'main', BRANCH)).toBe('centre\nleft\nother');
  });

  test('two landers at once land each task once', async () => {
    const project = newProject({ database });
    for (const id of ['a', 'b', 'c']) await completeByHand(project, id, { [id]: '' });
    const hubs = [await project.hub(), await project.hub()];

    const results = await Promise.all(hubs.map((hub) => hub.call('land_work', {})));

    expect(results.flatMap(outcomes).sort()).toEqual(['a landed', 'b landed', 'c landed']);
    expect(project.git('rev-list', '--count', '--first-parent', `main..${BRANCH}`)).toBe('3');
  });
});

test('a commit that arrives while the checks run is kept, and the merge is checked again', async () => {
  const check = `case $PWD in */landing-*) [ -e theirs ] || git branch -f ${BRANCH} theirs ;; esac`;
  const project = newProject({ settings: { checks: { test: check } } });
  const theirs = project.addWorktree('theirs').commit({ theirs: '' });
  const worktree = await completeByHand(project, 'a', { mine: '' });
  project.git('worktree', 'remove', '--force', worktree.root);

  await (await project.hub()).call('land_work', {});

  expect(project.git('rev-parse', `${BRANCH}^1`)).toBe(theirs);
  expect(project.git('diff', '--name-only', 'main', BRANCH)).toBe('mine\ntheirs');
});

test('`baton land` reports a conflict, and its repair cannot complete with markers left', async () => {
  const project = newProject();
  await completeByHand(project, 'a', { 'README.md': 'A\n' });
  await completeByHand(project, 'b', { 'README.md': 'B\n' });
  const hub = await project.hub();
  expect(outcomes(await hub.call('land_work', { dry_run: true }))).toEqual(['a ready', 'b ready']);
  expect(project.git('branch', '--list', 'baton/*')).toBe('');

  const { code, stdout } = await project.cli(['land', '--into', 'next']);

  expect(code).toBe(1);
  expect(stdout).toMatch(/a landed as \w{7}\nb conflicts with next in README\.md; TASK-\d+ will/);
  expect(stdout).toContain('git merge next');
  const [repair] = /TASK-\d+/.exec(stdout);
  const { result_commit } = await hub.call('get_task', { task_id: 'b' });
  const unresolved = completeByHand(project, repair, (worktree) => {
    worktree.git('merge', 'next');
    expect(() => worktree.git('merge', result_commit)).toThrow();
  });
  expect(await refusal(unresolved)).toMatchObject({ code: 'CONFLICT_UNRESOLVED' });
});

test('mixed work from a shared checkout lands only by force, and committed credentials are refused', async () => {
  const project = newProject();
  const hub = await project.hub();
  const leak = completeByHand(project, 'leak', (worktree) => worktree.commit({ '.env': 'KEY=1' }));
  expect(await refusal(leak)).toMatchObject({ code: 'CANNOT_COMMIT' });
  for (const task_id of ['a', 'b']) {
    await hub.call('enqueue_task', { task_id, description: task_id });
    await hub.call('dequeue_task', { worker_id: task_id });
  }
  project.write({ a: '', b: '' });
  await hub.call('mark_done', { task_id: 'a' });

  const { landings } = await hub.call('land_work', {});

  expect(landings).toMatchObject([
    { outcome: 'refused', reason: expect.stringContaining('shared with other tasks') },
  ]);
  const forced = await hub.call('land_work', { task_ids: ['a'], force: true });
  expect(outcomes(forced)).toEqual(['a landed']);
  expect((await refusal(hub.call('land_work', { task_ids: ['b'] }))).code).toBe('NOT_COMPLETE');
});

test('a check that a task left out is forgiven only if it fails without the task too', async () => {
  const checks = { own: 'true', future: 'test -e future', tidy: 'test ! -e mess' };
  const project = newProject({ settings: { checks } });
  await completeByHand(project, 'a', { a: '' }, { checks: ['own'] });
  await completeByHand(project, 'b', { mess: '' }, { checks: ['own'] });

  const landed = await (await project.hub()).call('land_work', {});

  expect(outcomes(landed)).toEqual(['a landed', 'b failed']);
});

test("a branch that was merged starts again from the user's latest commit", async () => {
  const project = newProject();
  const hub = await project.hub();
  await completeByHand(project, 'a', { a: '' });
  await hub.call('land_work', {});
  project.git('merge', BRANCH);
  const latest = project.commit({ mine: '' });
  await completeByHand(project, 'b', { b: '' });

  await hub.call('land_work', {});

  expect(project.git('rev-parse', `${BRANCH}^1`)).toBe(latest);
});

test('a run starts a task from its complete but unmerged prerequisite, and never redoes that', async () => {
  const project = await scriptedRun({
    tasks: { a: 'exit 1', b: { script: 'cp a.txt b.txt', dependencies: ['a'] } },
  });
  await completeByHand(project, 'a', { 'a.txt': 'by hand' });

  await finishes(project.run());

  expect(project.launches()).toEqual(['b exec-1 1.1']);
  expect(project.landed('b.txt')).toBe('by hand');
});
