import { expect, test } from 'vitest';
import { closesIssue, closingNothing } from '../../src/delivery/landing/closing-words.ts';
import { BRANCH, finishes, scriptedRun } from '../runner/scripted-run.ts';

test.each([
  ['Fixes #12.', 'Fixes issue #12.'],
  ['CLOSED:\r\nacme/shop#12', 'CLOSED issue acme/shop#12'],
  ['resolve GH-12', 'resolve issue GH-12'],
  ['fix https://example.invalid/a/b/issues/12', 'fix issue https://example.invalid/a/b/issues/12'],
])('%j is reworded to close nothing', (text, reworded) => {
  expect(closingNothing(text)).toBe(reworded);
  expect([text, reworded].map(closesIssue)).toEqual([true, false]);
});

test("an agent's notes and commit messages close no issue, and carry no credential", async () => {
  const commit = (file: string, message: string) =>
    `touch ${file}; git add ${file}; git commit -qm "${message}"`;
  const project = await scriptedRun({
    tasks: {
      a: `${commit('a', 'Add a, fixes #12')}; baton done a --notes "Closes #13."`,
      b: commit('b', `Tried with ghp_${'a1B2'.repeat(9)}`),
      c: commit('c', 'Add c, as #14 suggests'),
    },
  });

  await finishes(project.run('--no-preflight'));

  const messages = project.git('log', '--format=%B', `main..${BRANCH}`);
  expect(messages.match(/^Baton-Task:/gm)).toHaveLength(3);
  expect(messages).toContain('Notes from the agent: Closes issue #13.');
  expect(messages).toContain('Add c, as #14 suggests');
  expect(messages).not.toMatch(/#12|ghp_/);
});
