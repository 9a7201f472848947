import { stringify } from 'yaml';
import { SETTINGS_FILE } from '../../kernel/settings/index.ts';
import type { FileEdit } from '../../repo/setup/changes.ts';
import { markedBlock } from '../../repo/setup/marked-block.ts';
import type { DetectedSettings } from '../toolchains/detection.ts';
import { advisedSettings } from './advised-settings.ts';

const NO_CHECKS = `# checks:
#   test: ./run-tests.sh
`;

/** Written once. From then on the file is the user's, and is neither edited nor removed. */
export function settingsFile(
  { checks = {}, setup, keep = [] }: Partial<DetectedSettings>,
  defaultBranch = 'main',
): FileEdit {
  const yaml = (value: object) => stringify(value, { lineWidth: 0 });
  const worktrees = { setup, keep: keep.length > 0 ? keep : undefined };
  const sections = [
    '# Baton reads this file as it is committed on the default branch.\n',
    "# A task is complete only when these commands pass in its agent's worktree.\n" +
      (Object.keys(checks).length > 0 ? yaml({ checks }) : NO_CHECKS),
    (worktrees.setup ?? worktrees.keep) &&
      `# A new worktree has only what is committed. This gives it the rest.\n${yaml({ worktrees })}`,
    ...advisedSettings(defaultBranch).map(
      ({ why, section, values }) => `# ${why}\n${yaml({ [section]: values })}`,
    ),
  ];
  const text = sections.filter(Boolean).join('\n');
  return { path: SETTINGS_FILE, purpose: 'settings', install: (present) => present ?? text };
}

/** Unignored, what the set-up and the checks leave behind would count as an agent's work. */
export function ignoreRules(patterns: string[]): FileEdit {
  return markedBlock({
    path: '.gitignore',
    purpose: 'what the set-up and the checks leave',
    markers: ['# baton:begin', '# baton:end'],
    body: patterns.join('\n'),
  });
}
