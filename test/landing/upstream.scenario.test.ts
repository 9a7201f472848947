import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pause, SECOND } from '../../src/kernel/clock.ts';
import { completeByHand, outcomes } from '../runner/by-hand.ts';
import { BRANCH, finishes, scriptedRun } from '../runner/scripted-run.ts';
import { trainProject } from './train-project.ts';

const FOLLOWS = { landing: { batch: 16, follow: 'main' } };

/** `a` has landed, and is not merged. The checks fail where it meets a file named `clash`. */
async function afterOneLanding(settings = FOLLOWS) {
  const project = await trainProject('! ls a clash', settings);
  await project.complete(['a']);
  const land = () => project.call('land_work', {});
  expect((await land()).merge).toEqual({ checked: true, reason: null });
  const hasMain = () => project.git('rev-list', `${BRANCH}..main`) === '';
  return { ...project, land, hasMain };
}

test('without the setting main is left alone, and the advised merge is called unchecked', async () => {
  const project = await afterOneLanding({});
  project.commit({ mine: '' });

  expect(await project.land()).toMatchObject({
    followed: [],
    merge: { checked: false, reason: `your checkout has 1 commit that ${BRANCH} lacks` },
  });
});

test('main is merged in and checked when it moves, and a failure becomes one repair task', async () => {
  const project = await afterOneLanding();
  project.commit({ mine: '' });

  expect(await project.land()).toMatchObject({
    followed: [{ branch: 'main', outcome: 'merged' }],
    merge: { checked: true },
    cautions: [],
  });
  expect([project.hasMain(), project.uncheckedTrees()]).toEqual([true, []]);

  const tip = project.git('rev-parse', BRANCH);
  project.commit({ clash: '' });
  const { followed, merge, cautions } = await project.land();
  const [{ repair_id }] = followed;
  expect([project.git('rev-parse', BRANCH), merge.checked]).toEqual([tip, false]);
  expect(cautions).toEqual([expect.stringContaining(`until ${repair_id} has landed`)]);
  expect((await project.land()).followed).toMatchObject([{ outcome: 'failed', repair_id }]);

  await completeByHand(project, repair_id, (worktree) => {
    worktree.git('merge', '--no-edit', BRANCH);
    worktree.git('mv', 'clash', 'peace');
  });
  expect(await project.land()).toMatchObject({
    landings: [{ task_id: repair_id, outcome: 'landed' }],
    merge: { checked: true },
    cautions: [],
  });
  expect(project.hasMain()).toBe(true);
});

test('a branch that was squashed whole starts again from main, and its work stays landed', async () => {
  const project = await afterOneLanding();
  project.git('merge', '--squash', BRANCH);
  project.git('commit', '-m', 'All of it');
  project.commit({ a: 'edited since\n' });
  await project.complete(['b']);

  const result = await project.land();

  expect([outcomes(result), result.cautions, result.removals]).toEqual([['b landed'], [], []]);
  expect(project.line('%s')).toEqual(['b: Do b']);
  expect((await project.task('a')).landed_commit).not.toBeNull();
});

test.each(
  Object.entries({
    squash: (project, commit) => {
      project.git('merge', '--squash', commit);
      project.git('commit', '-m', 'Some of it');
    },
    'squash with edits': (project, commit) => {
      project.git('merge', '--squash', commit);
      project.write({ a: 'edited in review\n' });
      project.git('commit', '--all', '--no-edit');
    },
    rebase: (project, commit) => {
      project.commit({ mine: '' });
      project.git('cherry-pick', `${commit}^2`);
    },
  }),
)('a %s of part of the branch is merged back without a conflict', async (name, take) => {
  const project = await afterOneLanding();
  const taken = project.git('rev-parse', BRANCH);
  const edit = (worktree) => {
    worktree.git('merge', BRANCH);
    worktree.write({ a: 'edited by b\n', b: '' });
  };
  await completeByHand(project, 'b', name.includes('edits') ? { b: '' } : edit);
  await project.land();
  take(project, taken);

  expect(await project.land()).toMatchObject({ followed: [{ outcome: 'merged' }], removals: [] });

  const wanted = name.includes('edits') ? 'edited in review' : 'edited by b';
  expect([project.git('show', `${BRANCH}:a`), project.hasMain()]).toEqual([wanted, true]);
});

test("a task that is picked out takes none of a person's earlier commits away", async () => {
  const project = await trainProject('true', FOLLOWS);
  project.git('switch', '--create', 'feature');
  project.commit({ mine: '' }, 'Start a feature');
  await project.complete(['a']);
  await project.call('land_work', {});
  project.git('switch', 'main');
  project.git('cherry-pick', `${BRANCH}^2`);

  expect((await project.call('land_work', {})).followed).toMatchObject([{ outcome: 'merged' }]);

  expect(project.files()).toEqual(['mine']);
});

test('a revert on main counts also when it takes a repair to merge it in', async () => {
  const project = await afterOneLanding();
  project.git('merge', BRANCH);
  await completeByHand(project, 'b', { shared: 'ours\n' });
  await project.land();
  project.git('revert', '--no-edit', '-m', '1', 'HEAD');
  project.commit({ shared: 'theirs\n' });
  const [{ repair_id }] = (await project.land()).followed;
  await completeByHand(project, repair_id, (worktree) => {
    worktree.git('merge', '--no-edit', '--strategy-option=ours', BRANCH);
  });
  await project.complete(['c']);

  const result = await project.land();

  expect(outcomes(result)).toEqual([`${repair_id} landed`, 'c landed']);
  expect(result.removals).toContainEqual(expect.stringContaining('a was reverted by hand'));
  const message = project.git('log', '-1', '--format=%b', `${BRANCH}^`).replaceAll('\n', ' ');
  expect(message).toMatch(
    /^Task \S+ Bring in main at \w+\. The automatic merge had conflicts in shared\. +Baton-Task/,
  );
});

test('a revert on main reaches the branch, and one task picked out takes no other away', async () => {
  const project = await afterOneLanding();
  await project.complete(['b']);
  await project.land();
  project.git('cherry-pick', `${BRANCH}^2`);
  await project.land();
  expect(project.files()).toEqual(['a']);

  project.git('revert', '--no-edit', 'HEAD');
  const { removals } = await project.land();

  expect(removals).toEqual([expect.stringContaining('b was reverted by hand')]);
});

test('a run that waits asks git nothing, and still sees main move', async () => {
  const project = await scriptedRun({
    settings: FOLLOWS,
    tasks: { a: 'signal started; await go; touch a' },
  });
  const trace = join(project.notes, 'git.log');
  const args = ['run', '--no-preflight', '--exec', project.agent];
  const run = project.startCli(args, { env: { GIT_TRACE: trace } });
  await project.signalled('started');
  const isQuietForThreeRounds = async () => {
    const { size } = statSync(trace);
    await pause(1.6 * SECOND);
    return statSync(trace).size === size;
  };
  await expect.poll(isQuietForThreeRounds).toBe(true);

  project.commit({ mine: '' });
  await expect.poll(project.landedFiles).toContain('mine');
  project.signal('go');
  await finishes(run.finished);
});

test('a run does not call unseen the commits that it is about to merge in', async () => {
  const project = await afterOneLanding();
  project.commit({ mine: '' });
  project.git('switch', '--quiet', '--create', 'topic');
  project.commit({ unshared: '' });

  const { stdout } = await project.cli(['run', '--no-preflight', '--exec', 'true']);

  expect(stdout).toContain(`Your checkout has 1 commit that ${BRANCH} lacks, which agents`);
});
