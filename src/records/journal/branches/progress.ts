import { git, isAncestor, splitEntries, tryGit } from '../../../repo/git.ts';
import { OWN_PATHS } from '../../../repo/own-files.ts';

const JOURNAL = [OWN_PATHS.sessionLogs, OWN_PATHS.branchHandoffs];

export interface Progress {
  state: 'merged' | 'squashed' | 'open';
  /** The logs and handoffs that the branch has, and the default branch has never had. */
  unmerged: string[];
}

/**
 * How far a branch has got into the default branch. A squash or a rebase leaves no ancestry to go by,
 * but it does deliver the branch's logs and handoffs, whose names no other branch can have made.
 */
export async function progressOf(root: string, tip: string, mainline: string): Promise<Progress> {
  if (await isAncestor(root, tip, mainline)) return { state: 'merged', unmerged: [] };
  const listing = ['--name-only', '--no-renames', '--diff-filter=AM', '-z'];
  const since = ['diff', ...listing, `${mainline}...${tip}`, '--', ...JOURNAL];
  const written = splitEntries((await tryGit(root, since)) ?? '');
  if (written.length === 0) return { state: 'open', unmerged: [] };
  // Look in the history and not in the tree, because `prune` may have removed the files since.
  const arrivals = ['log', '--format=', ...listing, `${tip}..${mainline}`, '--', ...JOURNAL];
  const delivered = new Set(splitEntries(await git(root, arrivals)));
  const unmerged = written.filter((path) => !delivered.has(path));
  return { state: unmerged.length === 0 ? 'squashed' : 'open', unmerged };
}
