import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { unique } from '../kernel/collections.ts';
import { git, splitEntries, tryGit } from './git.ts';
import { isOwnFile } from './own-files.ts';

export interface WorktreeState {
  /** Null before the first commit. */
  commit: string | null;
  branch: string | null;
  /** A fingerprint for each path that differs from the commit. Ignored files are not listed. */
  dirty: Record<string, string>;
}

const STATUS = [
  'status',
  '--porcelain=v2',
  '--branch',
  '--no-ahead-behind',
  '--no-renames',
  '--untracked-files=all',
  '-z',
];

/** How many space-separated fields precede the path in each kind of `git status` entry. */
const FIELDS_BEFORE_PATH: Record<string, number> = { '1': 8, u: 10, '?': 1 };

/** One git process, and nothing written: cheap enough for every claim. */
export async function readWorktreeState(worktree: string): Promise<WorktreeState> {
  const entries = splitEntries(await git(worktree, STATUS));
  const header = (name: string, none: string) => {
    const value = entries.find((entry) => entry.startsWith(`# branch.${name} `))?.split(' ')[2];
    return value === undefined || value === none ? null : value;
  };
  const paths = entries.flatMap((entry) => {
    const fields = FIELDS_BEFORE_PATH[entry.charAt(0)];
    return fields === undefined ? [] : [entry.split(' ').slice(fields).join(' ')];
  });
  // A trailing slash marks another repository or worktree that merely lies inside this one.
  const files = paths.filter((path) => !path.endsWith('/') && !isOwnFile(path));
  return {
    commit: header('oid', '(initial)'),
    branch: header('head', '(detached)'),
    dirty: Object.fromEntries(files.map((path) => [path, fingerprint(worktree, path)])),
  };
}

export const DELETED = 'deleted';
export const FOLDER = 'folder';

function fingerprint(worktree: string, path: string): string {
  try {
    const stats = lstatSync(join(worktree, path), { bigint: true });
    return stats.isDirectory() ? FOLDER : `${stats.size}:${stats.mtimeNs}:${stats.mode}`;
  } catch {
    return DELETED;
  }
}

/** The paths that were edited or committed between two states of a worktree. */
export async function changedBetween(
  worktree: string,
  before: WorktreeState,
  after: WorktreeState,
): Promise<string[]> {
  const edited = Object.keys(after.dirty).filter(
    (path) => after.dirty[path] !== before.dirty[path],
  );
  const committed = await committedBetween(worktree, before.commit, after.commit);
  const touched = [...committed, ...Object.keys(before.dirty)].filter(
    (path) => !isOwnFile(path) && before.dirty[path] !== fingerprint(worktree, path),
  );
  return unique([...edited, ...touched]).sort();
}

async function committedBetween(worktree: string, from: string | null, to: string | null) {
  if (to === null || from === to) return [];
  const listing =
    from === null
      ? ['ls-tree', '-r', '--name-only', '-z', to]
      : ['diff-tree', '-r', '--name-only', '--no-renames', '-z', from, to];
  return splitEntries((await tryGit(worktree, listing)) ?? '');
}

/** The paths touched by the history of a commit, short of the history of the others. */
export async function authoredIn(worktree: string, commit: string, others: string[]) {
  const paths = ['--format=', '--name-only', '--no-renames', '--no-show-signature', '-c', '-z'];
  const range = ['--ignore-missing', commit, '--not', ...others, '--'];
  return splitEntries(await git(worktree, ['log', ...paths, ...range]));
}
