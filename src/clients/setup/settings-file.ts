import { SETTINGS_FILE } from '../../kernel/settings/index.ts';
import type { FileEdit } from '../../repo/setup/changes.ts';
import type { Checks } from './project-checks.ts';

const PREAMBLE = `# Baton reads this file as it is committed on the default branch.

# A task is complete only when these commands pass in its agent's worktree.
`;

const EXAMPLE = `# checks:
#   test: ./run-tests.sh
`;

/** Written once. From then on the file is the user's, and is neither edited nor removed. */
export function settingsFile(checks: Checks): FileEdit {
  const lines = Object.entries(checks).map(([name, command]) => `  ${name}: ${command}\n`);
  const body = lines.length > 0 ? `checks:\n${lines.join('')}` : EXAMPLE;
  return { path: SETTINGS_FILE, purpose: 'settings', install: (text) => text ?? PREAMBLE + body };
}
