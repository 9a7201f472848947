import { expect, test } from 'vitest';
import { handoffOf } from '../handoffs/sample.ts';
import { newProject, refusal } from '../support/project.ts';
import { cloneOf, filesIn, workASession } from './checkouts.ts';

const HANDOFFS = '.agents/handoffs';

test('they reach whoever next works on the branch, in a clone with its own database', async () => {
  const project = newProject();
  const hub = await project.hub();
  await hub.call('submit_handoff', handoffOf({ next_action: 'Made on main' }));
  expect(project.exists(HANDOFFS)).toBe(false);

  project.git('switch', '--quiet', '--create', 'feature/refunds');
  await hub.call('submit_handoff', handoffOf({ next_action: 'Mind the rounding' }));
  expect(filesIn(project, `${HANDOFFS}/feature/refunds`)).toHaveLength(1);
  project.commit();
  const clone = cloneOf(project);
  expect((await workASession(project, clone.root)).brief).toContain('Mind the rounding');
  clone.git('switch', '--quiet', '--create', 'another');
  expect((await workASession(project, clone.root)).brief).not.toContain('Mind the rounding');
});

test("the oldest make way to keep a branch within 3,000 tokens, but never a person's", async () => {
  const mine = `${HANDOFFS}/side/0-mine.md`;
  const project = newProject({ files: { [mine]: 'Keep this.\n' } });
  project.git('switch', '--quiet', '--create', 'side');
  const hub = await project.hub();
  for (let step = 1; step <= 6; step += 1) {
    const long = 'word '.repeat(5000);
    await hub.call(
      'submit_handoff',
      handoffOf({ next_action: `Step ${step}`, summary: long, notes: long }),
    );
  }
  expect(await hub.call('check_budget', { path: `${HANDOFFS}/side` })).toMatchObject({
    limit: 3000,
    ok: true,
  });
  const texts = filesIn(project, HANDOFFS).map(project.read).join('');
  expect(texts.match(/Keep this|Step \d/g)).toEqual(['Keep this', 'Step 4', 'Step 5', 'Step 6']);
});

test('logs and branch handoffs can be turned off', async () => {
  const project = newProject({
    settings: { journal: { session_logs: false, branch_handoffs: false } },
  });
  project.git('switch', '--quiet', '--create', 'side');
  await workASession(project);
  expect(project.exists('.agents')).toBe(false);
});

test('prune removes those of merged, squashed, rebased and deleted branches, and no others', async () => {
  const project = newProject();
  const hub = await project.hub();
  const note = (branch, name = 'first') => ({
    [`${HANDOFFS}/${branch}/${name}.md`]: `${branch}\n`,
  });
  const branches = ['merged', 'merged-too/squashed', 'rebased', 'deleted', 'continued', 'edited'];
  for (const branch of branches) {
    project.git('switch', '--quiet', '--create', branch, 'main');
    project.commit(note(branch));
  }
  expect((await refusal(hub.call('prune_handoffs', {}))).code).toBe('NOT_DEFAULT_BRANCH');
  project.git('switch', '--quiet', 'main');
  project.git('merge', '--no-edit', 'merged', 'deleted', 'continued', 'edited');
  project.git('merge', '--squash', 'merged-too/squashed');
  project.commit();
  project.git('cherry-pick', 'rebased');
  project.git('branch', '--delete', 'deleted');
  project.git('switch', '--quiet', 'continued');
  project.commit(note('continued', 'second'));
  project.git('switch', '--quiet', 'main');
  project.write({ [`${HANDOFFS}/edited/first.md`]: 'Not committed\n' });

  const { pruned } = await hub.call('prune_handoffs', { dry_run: true });
  expect(pruned.map(({ branch }) => branch).sort()).toEqual(branches.slice(0, 4).sort());
  expect(filesIn(project, HANDOFFS)).toHaveLength(6);
  await hub.call('prune_handoffs', {});
  expect(filesIn(project, HANDOFFS)).toEqual([
    `${HANDOFFS}/continued/first.md`,
    `${HANDOFFS}/edited/first.md`,
  ]);
});
