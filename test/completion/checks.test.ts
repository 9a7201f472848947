import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { newProject, onEachDatabase, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';
import { scratchFolder } from '../support/repository.ts';

/** A project whose one check passes while `ok` exists, and counts its runs outside the worktree. */
async function checkedProject(database, settings = {}) {
  const tally = join(scratchFolder(), 'runs');
  const checks = { test: `echo run >> '${tally}'; test -f ok` };
  const project = newProject({ database, settings: { checks, ...settings } });
  const runs = () => readFileSync(tally, { encoding: 'utf8', flag: 'a+' }).split('\n').length - 1;
  return { project, runs, queue: queueOf(await project.hub()) };
}

onEachDatabase('checked completion', (database) => {
  test('a false "all passed" is refused, and dependents stay blocked', async () => {
    const { queue, project } = await checkedProject(database);
    await queue.add('A');
    await queue.add('B', { dependencies: ['A'] });
    await queue.take();

    expect((await refusal(queue.finish('A'))).code).toBe('VERIFICATION_FAILED');
    expect(await queue.get('B')).toMatchObject({ ready: false });
    project.write({ ok: '' });
    const modest = { verification: { all_passed: false } };
    expect(await queue.finish('A', modest)).toMatchObject({ evidence: 'verified' });
    expect(
      project.git('ls-tree', '--name-only', (await queue.get('A')).verification.tree),
    ).toContain('ok');
  });

  test('a pass is reused for the same files, a failure never', async () => {
    const { queue, project, runs } = await checkedProject(database);
    for (const id of ['A', 'B', 'C']) await queue.add(id);
    await queue.take();
    await refusal(queue.finish('A'));
    await refusal(queue.finish('A'));
    project.write({ ok: '' });
    await queue.finish('A');
    expect(runs()).toBe(3);

    await queue.take();
    project.commit({ '.agents/sessions/2030-01-01-session-01.md': '# A log\n' });
    expect(await queue.finish('B')).toMatchObject({
      evidence: 'verified',
      verification: { reused: true },
    });
    await queue.take();
    project.write({ '.env': 'MODE=other\n' });
    await queue.finish('C');
    expect(runs()).toBe(4);
  });

  test("in a folder that Baton shares, only the project's files decide on reuse", async () => {
    const { queue, project, runs } = await checkedProject(database);
    const changes = ['ok', 'docs/archive/STATUS_ARCHIVE_1.md', 'docs/archive/a.md', '.agents/a/b'];
    const counts = [];
    for (const [index, path] of changes.entries()) {
      await queue.add(`T${index}`);
      await queue.take();
      project.commit({ [path]: 'text' });
      await queue.finish(`T${index}`);
      counts.push(runs());
    }
    expect(counts).toEqual([1, 1, 2, 3]);
  });

  test('tasks that meet an already broken check come to wait on one fix', async () => {
    const { queue, project } = await checkedProject(database);
    expect((await queue.call('trigger_validation', {})).status).toBe('failed');
    const refusals = [];
    for (const id of ['A', 'B', 'C']) {
      const worktree = project.addWorktree(id);
      await queue.add(id);
      await queue.take(id, { task_id: id, worktree: worktree.root });
      worktree.write({ [id]: 'work\n' });
      refusals.push(await refusal(queue.finish(id)));
    }

    expect(refusals[0].message).toContain('test already failed before this task began');
    expect(refusals.map(({ details }) => [details.attempts_left, details.waits_for])).toEqual([
      [2, undefined],
      [3, ['TASK-001']],
      [3, ['TASK-001']],
    ]);
    expect((await queue.take('fixer')).title).toBe('Fix the failing check "test"');
    project.write({ ok: '' });
    const { commit } = await queue.finish('TASK-001');
    const resumed = await queue.take('B', { worktree: project.addWorktree('again').root });
    expect(resumed).toMatchObject({
      task_id: 'B',
      attempts: 0,
      brief: expect.stringContaining(commit),
    });
  });

  test('claims that share a checkout are marked, and their checks take turns', async () => {
    const lock = join(scratchFolder(), 'lock');
    const checks = { test: `mkdir '${lock}' && sleep 0.3 && rmdir '${lock}' # $BATON_TASK_ID` };
    const project = newProject({ database, settings: { checks } });
    const [first, second] = [queueOf(await project.hub()), queueOf(await project.hub())];
    await first.add('A', { scope: ['a/**'] });
    await first.add('B');
    await first.take('x');
    await second.take('y');
    project.write({ 'b/file': '' });

    for (const reply of await Promise.all([first.finish('A'), second.finish('B')])) {
      expect(reply).toMatchObject({
        evidence: 'verified',
        shared_checkout: true,
        verification: { reused: false },
      });
      expect(reply.warnings).toEqual([expect.stringContaining('git worktree')]);
    }
  });
});

test('without checks, the report must say that it passed', async () => {
  const queue = queueOf(await newProject().hub());
  await queue.add('A');
  await queue.take();
  const codeFor = async (verification) => (await refusal(queue.finish('A', { verification }))).code;

  expect(await codeFor(undefined)).toBe('VERIFICATION_REQUIRED');
  expect(await codeFor({ checks: [] })).toBe('VERIFICATION_REQUIRED');
  expect(await codeFor({ all_passed: 'false' })).toBe('VERIFICATION_FAILED');
  expect(await codeFor({ all_passed: true, checks: [{ name: 'lint', passed: false }] })).toBe(
    'VERIFICATION_FAILED',
  );
  expect((await queue.finish('A')).evidence).toBe('reported');
});

test("commands come from the default branch at the claim, never from the worker's edits", async () => {
  const { queue, project } = await checkedProject();
  const lenient = { 'baton.yaml': stringify({ checks: { test: 'true' } }) };
  const worktree = project.addWorktree('agent');
  worktree.commit(lenient);
  project.write(lenient);
  await queue.add('A');
  await queue.take('x', { worktree: worktree.root });

  expect((await queue.call('get_status', {})).warnings).toEqual([
    expect.stringContaining('not in force'),
  ]);
  await refusal(queue.finish('A'));
  project.commit();
  await refusal(queue.finish('A'));
  await queue.set('A', 'queued');
  await queue.take('x');
  expect((await queue.finish('A')).evidence).toBe('verified');
  expect((await refusal(queue.add('B', { checks: ['rm -rf /'] }))).details.field).toBe('checks');
});

test('while none is committed, the working copy of the main checkout counts', async () => {
  const project = newProject();
  const queue = queueOf(await project.hub({ root: project.addWorktree('agent').root }));
  expect((await queue.call('trigger_validation', {})).status).toBe('no_checks');
  project.write({ 'baton.yaml': '\ufeffchecks:\r\n  test: "true"\r\n' });
  expect((await queue.call('trigger_validation', {})).status).toBe('passed');
  project.write({ 'baton.yaml': 'cheks:\n  test: "true"\n' });
  expect((await refusal(queue.call('trigger_validation', {}))).message).toContain(
    'Did you mean "checks"?',
  );
});

test('a task runs the checks that it names; one that only plans, and changed nothing, no others', async () => {
  const project = newProject({ settings: { checks: { lint: 'true', test: 'false' } } });
  const queue = queueOf(await project.hub());
  await queue.add('linted', { checks: ['lint'] });
  await queue.add('thought', { type: 'planning' });
  await queue.add('meddled', { type: 'planning' });

  await queue.take();
  expect((await queue.finish('linted')).verification.checks).toMatchObject([{ name: 'lint' }]);
  await queue.take();
  expect((await queue.finish('thought')).evidence).toBe('reported');
  await queue.take();
  project.write({ 'code.js': '' });
  expect((await refusal(queue.finish('meddled'))).code).toBe('VERIFICATION_FAILED');
});

test('a waived check lets a task through, but not as verified', async () => {
  const { queue, runs } = await checkedProject();
  await queue.add('A');
  await queue.take();
  await queue.call('waive_check', { task_id: 'A', check: 'test', reason: 'The server is down' });
  expect((await queue.finish('A')).evidence).toBe('reported');
  expect((await queue.get('A')).waivers).toMatchObject([{ reason: 'The server is down' }]);
  expect(runs()).toBe(0);
});

test('a task that nobody claimed is checked too, and a refusal leaves it in the queue', async () => {
  const { queue, project } = await checkedProject();
  await queue.add('A');
  await queue.add('B', { dependencies: ['A'] });
  const markDone = (task_id) => queue.call('mark_done', { task_id });

  expect((await refusal(markDone('B'))).code).toBe('TASK_NOT_READY');
  expect((await refusal(markDone('A'))).details).toMatchObject({
    status: 'queued',
    attempts_left: 2,
  });
  project.write({ ok: '' });
  expect((await markDone('A')).evidence).toBe('verified');
});

test('the checks follow a worker into the worktree that it names, inside the wrapper', async () => {
  const settings = {
    checks: { test: 'test -f ok && test "$BOX" = sealed' },
    check_wrapper: 'env BOX=sealed',
  };
  const project = newProject({ settings });
  const queue = queueOf(await project.hub());
  await queue.add('A', { scope: ['src/**'] });
  await queue.take();
  const worktree = project.addWorktree('agent');
  worktree.write({ ok: '' });

  expect(await queue.finish('A', { worktree: worktree.root })).toMatchObject({
    evidence: 'verified',
    warnings: ["Changed outside the task's scope: ok."],
  });
});
