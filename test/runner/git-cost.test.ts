import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { newProject, PASSED } from '../support/project.ts';
import { scratchFolder } from '../support/repository.ts';
import { finishes, scriptedRun } from './scripted-run.ts';

/** Commands that look at every file on disk, or rebuild an index of them all. */
const WHOLE_TREE =
  /^(?:status|checkout|clean|merge|diff|read-tree|write-tree|reset(?= --quiet --hard)|ls-files(?=.* --others (?!--modified)))(?= |$)/;

function commandsIn(trace: string): string[] {
  return [...trace.matchAll(/trace: built-in: git (.*)/g)].map(([, command]) => command);
}

test('a claim and a completion take one git process each, and an edit takes none that reads every file', async () => {
  const project = newProject({ files: { 'lib/a.js': 'a\n' } });
  const hub = await project.hub();
  const trace = join(scratchFolder(), 'trace');
  vi.stubEnv('GIT_TRACE', trace);
  onTestFinished(() => void vi.unstubAllEnvs());
  const workOnTask = async (files = {}) => {
    await hub.call('enqueue_task', { description: 'Is counted' });
    writeFileSync(trace, '');
    const { task_id } = await hub.call('dequeue_task', { worker_id: 'one' });
    project.write(files);
    await hub.call('complete_task', { task_id, verification: PASSED });
    return commandsIn(readFileSync(trace, 'utf8'));
  };
  await workOnTask();

  expect(await workOnTask()).toHaveLength(2);
  const withEdit = await workOnTask({ 'lib/a.js': 'b\n' });

  expect(withEdit.flatMap((command) => WHOLE_TREE.exec(command) ?? [])).toEqual([
    'status',
    'status',
  ]);
  expect(withEdit).toHaveLength(17);
});

test('each further task of a run looks at every file a fixed number of times', async () => {
  // With one scope, each task waits for the last to land, so no two overlap.
  const script = 'echo launch >> "$GIT_TRACE"; touch $BATON_TASK_ID.txt';
  const task = { scope: ['*.txt'], script };
  const project = await scriptedRun({
    settings: { worktrees: { setup: 'true', inputs: ['deps'] }, checks: { test: 'true' } },
    tasks: { a: task, b: task, c: task },
  });
  const env = { GIT_TRACE: join(project.notes, 'trace') };

  await finishes(project.cli(['run', '--no-preflight', '--exec', project.agent], { env }));

  const [, , further] = project.note('trace').split(/^launch$/m);
  const scans = commandsIn(further).flatMap((command) => WHOLE_TREE.exec(command) ?? []);
  const inWorktree = 'checkout clean status status ls-files status status';
  const inLanding = 'checkout clean ls-files status';
  expect(scans.sort()).toEqual(`${inWorktree} ${inLanding}`.split(' ').sort());
});
