import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newProject, refusal } from '../support/project.ts';
import { callCli, refusalsIn } from '../support/refusals.ts';
import { scratchFolder } from '../support/repository.ts';

test.for([
  ['checks:test', 'does not hold settings'],
  ['cheks: {}', /"cheks" is not a setting\. Did you mean "checks"/],
  ['lease_seconds: soon', /baton\.yaml.*lease_seconds/],
])('no task is taken under the settings %j', async ([text, words]) => {
  const project = newProject();
  const { call } = await project.hub();
  await call('enqueue_task', { task_id: 'a', description: 'Do a' });
  project.commit({ 'baton.yaml': text });

  const fresh = await project.hub();
  expect(await refusal(fresh.call('dequeue_task', { worker_id: 'w' }))).toMatchObject({
    code: 'INVALID_SETTINGS',
    message: expect.stringMatching(words),
  });
  project.commit({ 'baton.yaml': '' });
  expect((await (await project.hub()).call('get_task', { task_id: 'a' })).status).toBe('queued');
});

test('init writes nothing for a client that does not exist', async () => {
  const project = newProject();
  const refuses = await refusalsIn(project);
  const init = () =>
    callCli(project, ['init', '--clients', 'codex,claud'], { env: { HOME: scratchFolder() } });

  await refuses(init, 'UNKNOWN_CLIENT', /"claud".*Did you mean "claude"/);
});

test('a git that is missing or too old is named', async () => {
  const project = newProject();
  const refuses = await refusalsIn(project);
  const PATH = scratchFolder();
  const land = () => callCli(project, ['land'], { env: { PATH } });
  await refuses(land, 'GIT_NOT_FOUND', 'Install it and put it on the PATH');

  const old = '#!/bin/sh\ncase $1 in *version) echo git version 2.20.1 ;; *) exit 129 ;; esac';
  writeFileSync(join(PATH, 'git'), old, { mode: 0o755 });
  await refuses(land, 'GIT_TOO_OLD', /needs git 2\.34 or later, and this is 2\.20/);
});

test('a worktree that was deleted under a running hub is named', async () => {
  const project = newProject();
  const { root } = project.addWorktree('work');
  const refuses = await refusalsIn(project);
  const { call } = await project.hub({ root });
  rmSync(root, { recursive: true });

  await refuses(() => call('judge_fast_track', {}), 'FOLDER_NOT_FOUND', `${root} does not exist`);
});
