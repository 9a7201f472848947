import { expect, test } from 'vitest';
import { completeByHand, outcomes } from '../runner/by-hand.ts';
import { BRANCH, finishes, scriptedRun } from '../runner/scripted-run.ts';
import { newProject, onEachDatabase } from '../support/project.ts';

/** A project in which `a` and then `b` have landed, each with a file of its name. */
async function withTwoLandings(options = {}) {
  const project = newProject(options);
  const hub = await project.hub();
  for (const id of ['a', 'b']) await completeByHand(project, id, { [id]: `${id}\n` });
  await hub.call('land_work', {});
  const landed = async () =>
    (await hub.call('list_tasks', {})).tasks.flatMap((task) => (task.landed ? task.task_id : []));
  return { ...project, call: hub.call, landed };
}

/** Does to the integration branch what a person would do in a checkout of it. */
function onBranch(project, ...command: string[]) {
  project.git('switch', '--quiet', BRANCH);
  project.git(...command);
  project.git('switch', '--quiet', 'main');
}

onEachDatabase('a branch that is changed by hand', (database) => {
  test('work that it is moved off is no longer landed, until `baton land`', async () => {
    const project = await withTwoLandings({ database });
    project.git('branch', '--force', BRANCH, `${BRANCH}^`);

    expect(await project.call('get_status', {})).toMatchObject({
      counts: { complete: 2 },
      landed: 1,
      unlanded: 1,
      removals: [expect.stringMatching(/^b is no longer in baton\/integration, which was moved/)],
    });
    expect(outcomes(await project.call('land_work', {}))).toEqual(['b landed']);
    expect(project.git('show', `${BRANCH}:b`)).toBe('b');
    expect(await project.call('get_status', {})).toMatchObject({ landed: 2, removals: [] });
  });
});

test('the revert of a change to indentation is seen, though git is set to ignore that', async () => {
  const project = newProject({ files: { 'a.py': 'if a:\n  b()\n  c()\n' } });
  project.git('config', 'apply.ignoreWhitespace', 'change');
  const hub = await project.hub();
  await completeByHand(project, 'a', { 'a.py': 'if a:\n    b()\n    c()\n' });
  await hub.call('land_work', {});

  onBranch(project, 'revert', '--no-edit', '-m', '1', BRANCH);

  expect(await hub.call('get_status', {})).toMatchObject({ landed: 0 });
});

test('reverted work holds up its dependents, and lands again only by name', async () => {
  const project = await withTwoLandings();
  await completeByHand(project, 'c', { c: '' }, { dependencies: ['a'] });
  onBranch(project, 'revert', '--no-edit', '-m', '1', `${BRANCH}^`);

  const { stdout } = await project.cli(['status']);

  expect(stdout).toContain('1 landed, 2 complete but not landed');
  expect(stdout).toContain('a was reverted by hand');
  expect(outcomes(await project.call('land_work', {}))).toEqual(['a waiting', 'c waiting']);
  const again = await project.call('land_work', { task_ids: ['a', 'c'] });
  expect(outcomes(again)).toEqual(['a landed', 'c landed']);
  expect(project.git('diff', '--name-only', 'main', BRANCH)).toBe('a\nb\nc');
});

test('a revert on main counts once the branch is merged, and so does undoing it', async () => {
  const project = await withTwoLandings();
  project.git('merge', BRANCH);
  project.commit({ b: 'b\nand more\n' });
  expect(await project.landed()).toEqual(['a', 'b']);

  project.git('rm', 'a');
  project.commit();
  expect(await project.landed()).toEqual(['b']);

  project.git('revert', '--no-edit', 'HEAD');
  expect(await project.landed()).toEqual(['a', 'b']);
});

test('a deleted branch, a squash and a later task that undoes the work un-land nothing', async () => {
  const project = await withTwoLandings();
  await completeByHand(project, 'c', (worktree) => {
    worktree.git('merge', BRANCH);
    worktree.write({ a: 'rewritten\n' });
  });
  await project.call('land_work', {});
  project.git('merge', '--squash', BRANCH);
  project.commit({}, 'Squash');
  project.git('branch', '-D', BRANCH);
  expect(await project.landed()).toEqual(['a', 'b', 'c']);

  project.commit({ b: 'edited since\n' });
  await completeByHand(project, 'd', { d: '' }, { dependencies: ['a', 'b'] });

  expect(outcomes(await project.call('land_work', {}))).toEqual(['d landed']);
  expect(await project.landed()).toEqual(['a', 'b', 'c', 'd']);
});

test('after a rebase, each task names its new commit, and one that was left out is not landed', async () => {
  const project = await withTwoLandings();
  project.commit({ mine: '' });
  project.git('rebase', '--onto', 'main', `${BRANCH}^`, BRANCH);
  project.git('switch', 'main');

  expect(await project.landed()).toEqual(['b']);
  const { landed_commit } = await project.call('get_task', { task_id: 'b' });
  expect(landed_commit).toBe(project.git('rev-parse', BRANCH));
});

test('a file that main was rewritten to remove does not come back', async () => {
  const project = await withTwoLandings({ files: { 'secret.txt': 'hush\n' } });
  await completeByHand(project, 'c', { c: '' });
  project.git('rm', 'secret.txt');
  project.git('commit', '--amend', '--no-edit');
  expect((await project.call('get_status', {})).cautions).toEqual([
    expect.stringContaining('main was rewritten'),
  ]);

  const result = await project.call('land_work', {});

  expect(outcomes(result)).toEqual(['a landed', 'b landed', 'c landed']);
  expect(result.cautions).toEqual([]);
  expect(project.git('diff', '--name-only', 'main', BRANCH)).toBe('a\nb\nc');
  expect(project.git('log', '--full-history', BRANCH, '--', 'secret.txt')).toBe('');
});

test('a commit that was only moved from main to the branch in use is no rewrite', async () => {
  const project = newProject();
  const hub = await project.hub();
  project.commit({ started: '' });
  project.git('switch', '--create', 'feature');
  project.git('branch', '--force', 'main', 'main^');
  for (const id of ['a', 'b']) {
    await completeByHand(project, id, { [id]: '' });
    expect((await hub.call('land_work', {})).cautions).toEqual([]);
  }

  expect(project.git('diff', '--name-only', 'main', BRANCH)).toBe('a\nb\nstarted');
});

test('a commit that an agent puts on the branch is named, and no merge is advised', async () => {
  const script = `git switch -q ${BRANCH}; touch bad; git add .; git commit -qm Mine; git switch -q -; touch a`;
  const project = await scriptedRun({ tasks: { a: script } });

  const { stdout } = await project.run();

  const unchecked = `1 unchecked commit: ${project.git('rev-parse', `${BRANCH}^`).slice(0, 7)}`;
  expect(stdout).toContain(unchecked);
  expect(stdout).not.toContain('git merge');
  expect((await project.cli(['status'])).stdout).toContain(unchecked);
  expect((await project.cli(['land'])).stdout).toContain(unchecked);
});

test('a plan remembers its branch, and no task starts without its prerequisite', async () => {
  const project = await scriptedRun({ other: 'cp a $BATON_TASK_ID' });
  const { plan_id } = await project.call('create_plan', { title: 'Feature' });
  await completeByHand(project, 'a', { a: 'first' }, { plan_id });
  await project.call('land_work', { into: 'feat/a' });
  await project.call('enqueue_task', {
    task_id: 'b',
    description: 'B',
    plan_id,
    dependencies: ['a'],
  });

  const elsewhere = await project.run('--into', BRANCH);

  expect(elsewhere.stdout).toContain('needs a, which landed on feat/a');
  expect(project.launches()).toEqual([]);
  await finishes(project.run());
  expect(project.git('show', 'feat/a:b')).toBe('first');
});

test("a project's own files in .agents are checked and followed like any others", async () => {
  const project = newProject({
    settings: { checks: { test: '! { [ -e .agents/skills/a ] && [ -e .agents/skills/b ]; }' } },
  });
  const hub = await project.hub();
  for (const id of ['a', 'b']) await completeByHand(project, id, { [`.agents/skills/${id}`]: id });

  expect(outcomes(await hub.call('land_work', {}))).toEqual(['a landed', 'b failed']);
  project.git('branch', '--force', BRANCH, 'main');
  expect(await hub.call('get_status', {})).toMatchObject({ landed: 0 });
});

test('a squash with a correction in it un-lands nothing', async () => {
  const project = await withTwoLandings();
  project.git('merge', '--squash', BRANCH);
  project.write({ a: 'corrected in review\n' });
  project.git('commit', '--all', '--no-edit');
  project.git('branch', '--force', BRANCH, 'main');

  expect(await project.landed()).toEqual(['a', 'b']);
});

test.each([
  ['squashed', 'c landed'],
  ['abandoned', 'c waiting'],
])('after its prerequisites’ branch was %s and deleted: %s', async (fate, outcome) => {
  const project = newProject();
  const hub = await project.hub();
  await completeByHand(project, 'a', { file: 'one\n' });
  await hub.call('land_work', { into: 'feat' });
  await completeByHand(project, 'b', (worktree) => {
    worktree.git('merge', 'feat');
    worktree.write({ file: 'two\n' });
  });
  await hub.call('land_work', { into: 'feat' });
  if (fate === 'squashed') project.git('merge', '--squash', 'feat');
  project.commit();
  project.git('branch', '-D', 'feat');
  await completeByHand(project, 'c', { c: '' }, { dependencies: ['a', 'b'] });

  expect(outcomes(await hub.call('land_work', {}))).toEqual([outcome]);
});

test('work that a person merged and then reverted really lands again', async () => {
  const project = newProject();
  const hub = await project.hub();
  await completeByHand(project, 'a', (worktree) => worktree.commit({ a: 'a\n' }));
  project.git('merge', 'work-a');
  expect(outcomes(await hub.call('land_work', {}))).toEqual(['a contained']);
  onBranch(project, 'revert', '--no-edit', 'HEAD');

  expect(outcomes(await hub.call('land_work', { task_ids: ['a'] }))).toEqual(['a landed']);
  expect(project.git('show', `${BRANCH}:a`)).toBe('a');
});

test('a revert on another branch counts once work starts from there', async () => {
  const project = await withTwoLandings();
  project.git('switch', '--create', 'feature', BRANCH);
  project.git('revert', '--no-edit', '-m', '1', 'HEAD');
  expect(await project.landed()).toEqual(['a', 'b']);

  await completeByHand(project, 'c', { c: '' });
  await project.call('land_work', {});

  expect(await project.landed()).toEqual(['a', 'c']);
});
