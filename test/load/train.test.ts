import fc from 'fast-check';
import { expect, test } from 'vitest';
import { landingOneByOne, trainProject } from '../landing/train-project.ts';
import { outcomes } from '../runner/by-hand.ts';
import { BRANCH } from '../runner/scripted-run.ts';

const SIXTEEN = [...'abcdefghijklmnop'];

test('16 tasks land in one run, and each can be shown, reverted and followed on its own', async () => {
  const project = await trainProject();
  await project.complete(SIXTEEN);

  const result = await project.call('land_work', {});

  expect(outcomes(result)).toEqual(SIXTEEN.map((id) => `${id} landed`));
  expect(result.cautions).toEqual([]);
  expect(project.runs()).toBe(1);
  expect(project.line('%s')).toEqual(['Land 16 tasks: a, b, c and 13 more']);
  expect(project.uncheckedTrees()).toEqual([]);
  const trailers = project.git('log', '--format=%(trailers:key=Baton-Task,valueonly)', BRANCH);
  expect(trailers.split(/\s+/).filter(Boolean).sort()).toEqual(SIXTEEN);
  const { landed_commit } = await project.task('e');
  expect(project.git('diff', '--name-only', `${landed_commit}^`, landed_commit)).toBe('e');

  await project.call('revert_work', { task_id: 'c' });
  project.git('switch', BRANCH);
  project.git('revert', '--no-edit', '-m', '1', landed_commit);
  project.git('switch', 'main');

  expect(project.files()).toEqual(SIXTEEN.filter((id) => !'ce'.includes(id)));
  expect(await project.task('e')).toMatchObject({ status: 'complete', landed_commit: null });
  expect((await project.task('f')).landed_commit).not.toBeNull();
});

test('of 16 with a pair that fails only together, one is sent back, in at most 12 runs', async () => {
  const project = await trainProject('[ ! -e b ] || [ ! -e g ] || { echo b and g clash; false; }');
  await project.complete(SIXTEEN);

  const { landings } = await project.call('land_work', {});

  const [failed, ...others] = landings.filter(({ outcome }) => outcome !== 'landed');
  expect([failed.task_id, others]).toEqual(['g', []]);
  expect(project.runs()).toBeLessThanOrEqual(12);
  expect(project.files()).toEqual(SIXTEEN.filter((id) => id !== 'g'));
  expect(project.uncheckedTrees()).toEqual([]);
  const { description } = await project.task(failed.repair_id);
  expect(description).toContain('b and g clash');
  expect(description).toContain('- b: Do b');
});

test('random bad tasks, bad pairs and flaky runs never make a real tip red', async () => {
  const ids = [...'abcde'];
  const scenario = fc.record({
    faults: fc.array(fc.subarray(ids, { minLength: 1, maxLength: 2 }), {
      minLength: 1,
      maxLength: 2,
    }),
    flake: fc.integer({ min: 1, max: 4 }),
  });
  for (const { faults, flake } of fc.sample(scenario, { seed: 19, numRuns: 3 })) {
    const isWhole = faults.map((set) => `! ls ${set.join(' ')}`);
    const project = await trainProject(
      [`[ $(wc -l < $NOTES/runs) != ${flake} ]`, ...isWhole].join(' && '),
    );
    await project.complete(ids);

    await project.call('land_work', {});

    const good = landingOneByOne(ids, faults);
    expect(project.files(), JSON.stringify({ faults, flake })).toEqual(good);
    expect(project.uncheckedTrees()).toEqual([]);
  }
});
