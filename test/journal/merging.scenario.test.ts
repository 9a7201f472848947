import { expect, test } from 'vitest';
import { newProject } from '../support/project.ts';
import { commitUnchecked, DASHBOARD, setUp, shellIn } from './checkouts.ts';

const NOTES = '.agents/handoffs/feature/deep/notes.md';

test.each([
  ['with Baton', true],
  ['without Baton on the PATH', false],
])(
  "%s, every merge and rebase takes main's dashboard and both sides' handoffs",
  (_how, hasBaton) => {
    const project = newProject({ files: { [NOTES]: '# Notes\n\n- Base\n' } });
    setUp(project);
    project.git('switch', '--quiet', '--create', 'side');
    commitUnchecked(project, {
      [DASHBOARD]: 'Side\n',
      [NOTES]: '# Notes\n\n- Base\n- Both\n- Side\n',
    });
    project.git('switch', '--quiet', 'main');
    commitUnchecked(project, {
      [DASHBOARD]: 'Main\n',
      [NOTES]: '# Notes\n\n- Base\n- Both\n- Main\n',
    });
    const run = shellIn(project, { hasBaton });

    for (const command of [
      'git switch -qc merged side && git merge --no-edit main',
      'git switch -qc rebased side && git rebase main',
      'git switch -q main && git merge --no-edit side',
    ]) {
      expect(run(command), command).toMatchObject({ code: 0 });
      expect(project.read(DASHBOARD), command).toBe('Main\n');
      expect(
        project
          .read(NOTES)
          .match(/(?<=- )\w+/g)
          .sort(),
      ).toEqual(['Base', 'Both', 'Main', 'Side']);
    }
  },
);

test.each([
  [
    'new entries stay whole',
    '',
    '## A\n\n- Next\n- one\n',
    '## B\n\n- Next\n- two\n',
    '## A\n\n- Next\n- one\n\n## B\n\n- Next\n- two\n',
  ],
  [
    'an entry that both added is there once',
    '',
    '## A\n\na\n\n## B\n\nb\n',
    '## B\n\nb\n',
    '## A\n\na\n\n## B\n\nb\n',
  ],
  ['what one side removed is gone', '- a\n- b\n', '- b\n', '- a\n- b\n- c\n', '- b\n- c\n'],
  ['fences stay whole', '', '```\na\n```\n', '```\nb\n```\n', '```\na\n```\n```\nb\n```\n'],
  [
    'our line ends are kept',
    '- a\n',
    '\ufeff- a\r\n- b\r\n',
    '- a\n- c\n',
    '\ufeff- a\r\n- b\r\n- c\r\n',
  ],
])('handoff-aggregate: %s', async (_rule, base, ours, theirs, merged) => {
  const project = newProject({ files: { base, ours, theirs } });
  const files = { base: 'base', ours: 'ours', theirs: 'theirs' };
  await (await project.hub()).call('run_merge_driver', { driver: 'handoff-aggregate', ...files });
  expect(project.read('ours')).toBe(merged);
});
