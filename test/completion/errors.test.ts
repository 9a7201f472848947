import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newProject, refusal } from '../support/project.ts';
import { queueOf, remoteQueue } from '../support/queue.ts';
import { refusalsIn } from '../support/refusals.ts';
import { newRepository, scratchFolder } from '../support/repository.ts';

const STILL_HELD = { status: 'in_progress', attempts: 0, retry_count: 0 };

async function claimedRemotely(project) {
  const queue = await remoteQueue(project);
  await queue.add('a');
  await queue.take();
  return queue;
}

test('work in a worktree that has lost its link, or is gone, cannot be completed', async () => {
  const project = newProject({ settings: { checks: { test: 'true' } } });
  const worktree = project.addWorktree('work');
  const queue = queueOf(await project.hub());
  const refuses = await refusalsIn(project);
  await queue.add('a');
  const { claim_id } = await queue.take('worker', { worktree: worktree.root });
  worktree.write({ 'a.txt': 'a\n' });
  const finish = () => queue.finish('a', { claim_id });

  rmSync(worktree.path('.git'));
  await refuses(finish, 'WORKTREE_UNREACHABLE', /lost its link.*git worktree repair/);
  expect(worktree.read('a.txt')).toBe('a\n');
  rmSync(worktree.root, { recursive: true });
  await refuses(finish, 'WORKTREE_UNREACHABLE', `must run in ${worktree.root}`);
});

test('a set-up that fails is named with its output, and costs no attempt', async () => {
  const worktrees = { setup: 'echo No registry; exit 1' };
  const project = newProject({ settings: { checks: { test: 'true' }, worktrees } });
  const queue = await claimedRemotely(project);

  expect(
    await refusal(queue.finish('a', { commit: project.commit({ 'a.txt': 'a\n' }) })),
  ).toMatchObject({
    code: 'SETUP_FAILED',
    message: expect.stringContaining(`worktrees.setup (${worktrees.setup}) failed`),
    details: { output: expect.stringContaining('No registry') },
  });
  expect(await queue.get('a')).toMatchObject(STILL_HELD);
});

test("a submodule's commit that nobody has is named, and costs no attempt", async () => {
  const project = newProject({ settings: { checks: { test: 'true' } } });
  project.git('-c', 'protocol.file.allow=always', 'submodule', 'add', newRepository().root, 'part');
  project.commit();
  const queue = await claimedRemotely(project);
  project.git('update-index', '--cacheinfo', `160000,${'1'.repeat(40)},part`);
  project.git('commit', '--quiet', '-m', 'Move the submodule');

  expect(
    await refusal(queue.finish('a', { commit: project.git('rev-parse', 'HEAD') })),
  ).toMatchObject({
    code: 'SUBMODULE_FAILED',
    message: expect.stringContaining('The submodule part could not be checked out'),
  });
  expect(await queue.get('a')).toMatchObject(STILL_HELD);
});

test('checks that their caller interrupts cost no attempt', async () => {
  const started = join(scratchFolder(), 'started');
  const project = newProject({ settings: { checks: { test: `touch ${started}; sleep 600` } } });
  const queue = queueOf(await project.hub());
  await queue.add('a');
  await queue.take();
  project.write({ 'a.txt': 'a\n' });

  const completing = project.startCli(['done', 'a', '--json']);
  await expect.poll(() => existsSync(started)).toBe(true);
  completing.child.kill('SIGINT');
  expect((await completing.finished).json.error).toMatchObject({
    code: 'CHECKS_INTERRUPTED',
    message: expect.stringContaining('No attempt was spent'),
  });
  expect(await queue.get('a')).toMatchObject(STILL_HELD);
});
