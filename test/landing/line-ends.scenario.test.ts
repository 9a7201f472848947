import { expect, test } from 'vitest';
import { completeByHand, outcomes } from '../runner/by-hand.ts';
import { BRANCH, finishes, scriptedRun } from '../runner/scripted-run.ts';
import { newProject } from '../support/project.ts';

const files = { 'old.txt': 'one\r\ntwo\r\n', 'other.txt': 'one\r\n', notes: '1\n2\n3\n4\n5\n' };

/** Git reads a file again, and finds its line ends wrong, only if the file looks new to it. */
const TOUCH = 'touch -d 2020-01-01T00:00:00 old.txt other.txt';

/** The rule comes after the files, which are never renormalised. */
function addRule(project) {
  project.write({ '.gitattributes': '*.txt text eol=lf\n' });
  project.git('add', '.gitattributes');
  project.git('commit', '-qm', 'Use LF');
}

async function land(check: string, tasks: Record<string, unknown>) {
  const landing = `case $PWD in */landing-*) ${check} ;; esac`;
  const project = newProject({ files, settings: { checks: { test: landing } } });
  addRule(project);
  for (const [id, work] of Object.entries(tasks)) await completeByHand(project, id, work);
  return { project, result: await (await project.hub()).call('land_work', {}) };
}

test('a file that was committed with the wrong line ends is not put down to the checks', async () => {
  const { project, result } = await land(TOUCH, { a: { a: '' } });

  expect(outcomes(result)).toEqual(['a landed']);
  expect(project.git('diff', '--name-only', 'main', BRANCH)).toBe('a');
});

test('a check that really edits such a file has not passed', async () => {
  const { result } = await land('echo three >> old.txt', { a: { a: '' } });

  expect(result.landings).toMatchObject([
    { outcome: 'failed', reason: expect.stringContaining('the checks change old.txt') },
  ]);
});

test('an edit to such a file lands, also by a merge with other work', async () => {
  const { project, result } = await land(TOUCH, {
    a: { notes: 'a\n2\n3\n4\n5\n' },
    b: { notes: '1\n2\n3\n4\nb\n', 'old.txt': 'edited\n' },
  });

  expect(outcomes(result)).toEqual(['a landed', 'b landed']);
  expect(project.git('show', `${BRANCH}:old.txt`)).toBe('edited');
  expect(project.git('diff', '--name-only', 'main', BRANCH)).toBe('notes\nold.txt');
});

test("such a file is no part of a runner's work, and keeps no worktree from being removed", async () => {
  const project = await scriptedRun({
    files,
    settings: { checks: { test: TOUCH } },
    tasks: { a: `${TOUCH}; touch a` },
  });
  addRule(project);

  await finishes(project.run('--no-preflight'));

  expect(project.git('diff', '--name-only', 'main', BRANCH, '--', ':!.agents')).toBe('a');
  expect(project.git('worktree', 'list').split('\n')).toHaveLength(1);
});
