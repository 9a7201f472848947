import { mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { writeFileAtomically } from '../../kernel/files.ts';
import { BATON_IDENTITY, git } from '../../repo/git.ts';
import { PLAN, STARTING_FILES } from './sample.ts';

export const WORKERS = ['worker-1', 'worker-2', 'worker-3'];

/** Nothing of the user's may reach the demo: not their queue, and not their git hooks or signing. */
export function isolateEnvironment(): void {
  for (const name of Object.keys(process.env)) {
    if (/^(BATON_(?!DEBUG)|GIT_|CLAUDE_CODE_SESSION_ID|NODE_TEST_CONTEXT)/.test(name))
      delete process.env[name];
  }
  Object.assign(process.env, BATON_IDENTITY, {
    GIT_CONFIG_GLOBAL: '/dev/null',
    GIT_CONFIG_NOSYSTEM: '1',
    PATH: [dirname(process.execPath), process.env.PATH].join(delimiter),
  });
}

export function makeDemoFolder(): string {
  return realpathSync(mkdtempSync(join(tmpdir(), 'baton-demo-')));
}

/** Makes the repository, and beside it a worktree for each worker. Returns the repository. */
export async function setStage(folder: string): Promise<string> {
  const root = join(folder, 'tally');
  const files = { ...STARTING_FILES, 'plan.json': `${JSON.stringify(PLAN, null, 2)}\n` };
  for (const [path, text] of Object.entries(files)) writeFileAtomically(join(root, path), text);
  await git(root, ['init', '--initial-branch=main']);
  await git(root, ['add', '--all']);
  await git(root, ['commit', '-m', 'Start tally']);
  for (const name of WORKERS) await git(root, ['worktree', 'add', '-b', name, join(folder, name)]);
  return root;
}
