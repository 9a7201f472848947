import type { Workspace } from '../../engine/workspace.ts';
import { codeOf, refused } from '../../kernel/errors.ts';
import { findDefaultBranch } from '../../repo/default-branch.ts';
import { git, tryGit } from '../../repo/git.ts';
import { currentBranch } from '../../repo/repository.ts';

/** Tolerates broken settings, which must not block the commit or the merge that fixes them. */
export async function defaultBranchName(workspace: Workspace): Promise<string> {
  try {
    return (await workspace.settingsInForce()).defaultBranch.name;
  } catch (error) {
    if (!['INVALID_SETTINGS', 'SYNTAX_ERROR'].includes(codeOf(error) ?? '')) throw error;
    return (await findDefaultBranch(workspace.repository)).name;
  }
}

/** The refs at which a branch stands, as either its remote or its local copy may be behind. */
export async function tipsOf(root: string, branch: string): Promise<string[]> {
  const local = `refs/heads/${branch}`;
  const listing = await git(root, [
    'for-each-ref',
    '--format=%(refname)',
    `refs/remotes/*/${branch}`,
    local,
  ]);
  const refs = listing.split('\n');
  const remote = refs.filter((ref) => ref.replace(/^refs\/remotes\/[^/]+\//, '') === branch);
  return [...remote, ...refs.filter((ref) => ref === local)];
}

/** The id of a file's content at a revision. Undefined if it has no such file. */
export function blobAt(root: string, revision: string, path: string) {
  return tryGit(root, ['rev-parse', '-q', '--verify', `${revision}:${path}`]);
}

/** For commands whose changes would conflict if branches made them. Returns the branch's name. */
export async function requireDefaultBranch(workspace: Workspace, root: string, advice = '') {
  const [name, current] = await Promise.all([defaultBranchName(workspace), currentBranch(root)]);
  if (current === name) return name;
  throw refused(
    'NOT_DEFAULT_BRANCH',
    `Only ${name} may change these files, so that they never conflict, and this checkout is on ` +
      `${current ?? 'no branch'}. Run the command in a checkout of ${name}.${advice}`,
  );
}
