import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { landingOneByOne } from '../landing/one-by-one.ts';
import { trainProject } from '../landing/train-project.ts';
import { outcomes } from '../runner/by-hand.ts';
import { BRANCH, finishes, scriptedRun, WITH_SIGNALS } from '../runner/scripted-run.ts';
import { POSTGRES, refusal } from '../support/project.ts';
import { checkout, scratchFolder } from '../support/repository.ts';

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

function addRemote(project) {
  const remote = checkout(scratchFolder());
  remote.git('clone', '--quiet', '--bare', project.root, '.');
  project.git('remote', 'add', '--fetch', 'origin', remote.root);
  return remote;
}

test('a batch cannot be sent back while it is pushed, outlives a kill, and is reverted on the remote', async () => {
  const project = await trainProject('true', { remote: 'origin' });
  const remote = addRemote(project);
  const hook = `#!/bin/sh
    git rev-parse -q --verify ${BRANCH}:a || exit 0
    echo yes > ${project.notes}/pushed
    until [ -e ${project.notes}/go ]; do sleep 0.05; done`;
  writeFileSync(remote.path('hooks/post-receive'), hook, { mode: 0o755 });
  await project.complete(['a', 'b', 'c']);

  const first = project.startCli(['land']);
  const progress = () => project.note('pushed') || first.output;
  await expect.poll(progress, { timeout: 60_000 }).toBe('yes\n');
  const sendBack = project.call('revise_work', { task_id: 'b', summary: 'Too late' });
  expect((await refusal(sendBack)).code).toBe('LANDING_NOW');
  first.child.kill('SIGKILL');
  writeFileSync(join(project.notes, 'go'), '');
  await first.finished;

  const result = await project.call('land_work', {});
  expect(outcomes(result)).toEqual(['a contained', 'b contained', 'c contained']);
  expect([project.runs(), result.cautions]).toEqual([1, []]);

  await project.call('revert_work', { task_id: 'b' });
  expect(remote.git('diff', '--name-only', 'main', BRANCH)).toBe('a\nc');
  expect((await project.task('c')).landed_commit).not.toBeNull();
});

test('a task that the remote refuses holds up none that came before it', async () => {
  const project = await trainProject('true', { remote: 'origin' });
  const remote = addRemote(project);
  writeFileSync(remote.path('hooks/update'), '#!/bin/sh\n! git cat-file -e $3:b', { mode: 0o755 });
  await project.complete(['a', 'b']);

  expect((await refusal(project.call('land_work', {}))).code).toBe('REMOTE_FAILED');

  expect(remote.git('diff', '--name-only', 'main', BRANCH)).toBe('a');
});

test("a pass that needs the variables of an agent's shell serves no landing", async () => {
  const project = await scriptedRun({
    settings: { checks: { test: '[ ! -e a ] || [ -n "$HELPER" ]' }, landing: { batch: 16 } },
    tasks: { a: 'touch a; export HELPER=1; baton done a' },
    other: 'rm a',
  });

  const { stdout } = await project.run('--no-preflight');

  expect(stdout).toContain('fails when merged');
  expect(project.landedFiles()).not.toContain('a');
});

test.skipIf(!POSTGRES)(
  'runners in two clones batch their work, and repair a conflict with main',
  async () => {
    // The first landing lasts until every agent is done, so the others wait together.
    const hold = `case $PWD in */landing-*) ${WITH_SIGNALS} signal landing; await go ;; esac`;
    const ids = [...'abcde'];
    const project = await scriptedRun({
      database: POSTGRES,
      settings: { remote: 'origin', checks: { hold }, landing: { batch: 8, follow: 'main' } },
      tasks: Object.fromEntries(ids.map((id) => [id, `echo ours > ${id}`])),
      other: 'grep -q "^>>>>>>>" a && echo both > a',
    });
    const remote = addRemote(project);
    const second = checkout(scratchFolder());
    second.git('clone', '--quiet', remote.root, '.');
    const args = ['run', '--exec', project.agent, '--workers', '3', '--no-preflight'];
    const runs = [project.cli(args), project.cli(args, { cwd: second.root })];
    const complete = async () => (await project.call('list_tasks', { status: 'complete' })).total;
    await expect.poll(complete, { timeout: 120_000, interval: 500 }).toBe(5);
    project.signal('go');
    for (const run of runs) await finishes(run);
    const line = remote.git('log', '--first-parent', '--format=%s', `main..${BRANCH}`);
    expect(line).toMatch(/^Land \d tasks/m);

    project.commit({ a: 'theirs\n' });
    project.git('push', '--quiet', 'origin', 'main');
    const { stdout } = await finishes(project.cli(args));

    expect(stdout).toContain('main has moved, and conflicts with');
    expect(stdout).toContain('That merge has been checked');
    expect(remote.git('rev-list', `${BRANCH}..main`)).toBe('');
    expect(remote.git('show', ...ids.map((id) => `${BRANCH}:${id}`))).toBe(
      'both\nours\nours\nours\nours',
    );
  },
);
