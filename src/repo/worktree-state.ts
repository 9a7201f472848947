import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { unique } from '../kernel/collections.ts';
import {
  type ByProducts,
  byProductMatcher,
  settleByProducts,
  whileMakingByProducts,
} from './by-products.ts';
import { falseEditsInStatus } from './false-edits.ts';
import { git, splitEntries, tryGit } from './git.ts';
import { gitFolderOf } from './git-folder.ts';
import { ownChanges } from './own-files.ts';
import { ownGit } from './own-git.ts';
import { type FileVersion, MODES } from './patches.ts';

export interface WorktreeState {
  /** Null before the first commit. */
  commit: string | null;
  branch: string | null;
  /** A fingerprint for each path that differs from the commit. Ignored files are not listed. */
  dirty: Record<string, string>;
}

/** One path that differs from the commit that is checked out. */
export interface Uncommitted {
  /** With a trailing slash for another repository that lies inside this one. */
  path: string;
  /** What is staged, if anything is. A removal has the mode `absent`. */
  staged?: FileVersion | undefined;
  /** How the file on disk differs from what is staged, if it does. */
  onDisk?: 'written' | 'deleted' | undefined;
  /** The commit does not have it. */
  isNew: boolean;
  isUntracked: boolean;
  /** It is a submodule with uncommitted files of its own. */
  hasEditsInside?: boolean;
}

export interface WorktreeStatus {
  state: WorktreeState;
  /** One for each of the state's dirty paths. */
  changes: Uncommitted[];
  /** The changes to Baton's own files, which the state leaves out, as it does the by-products. */
  own: Uncommitted[];
  byProducts: ByProducts;
}

const STATUS = [
  'status',
  '--porcelain=v2',
  '--branch',
  '--no-ahead-behind',
  '--no-renames',
  '--untracked-files=all',
  '--ignore-submodules=none',
  '-z',
];

interface StatusOptions {
  withByProducts?: boolean;
  /** What lands from there must be what was checked, so the user's shortcuts for git do not apply. */
  isOwnCheckout?: boolean | undefined;
}

/** As a rule one git process, and nothing written: cheap enough for every claim. */
export async function readStatus(
  worktree: string,
  { withByProducts, isOwnCheckout }: StatusOptions = {},
): Promise<WorktreeStatus> {
  const entries = splitEntries(await (isOwnCheckout ? ownGit : git)(worktree, STATUS));
  const header = (name: string, none: string) => {
    const value = entries.find((entry) => entry.startsWith(`# branch.${name} `))?.split(' ')[2];
    return value === undefined || value === none ? null : value;
  };
  const commit = header('oid', '(initial)');
  const falseEdits = await falseEditsInStatus(worktree, entries);
  const all = parseChanges(entries, falseEdits).filter(
    ({ path }) => !isOtherWorktree(worktree, path),
  );
  const paths = all.map(({ path }) => path);
  const ownPaths = await ownChanges(worktree, paths, commit);
  const isByProduct = withByProducts ? () => false : byProductMatcher(worktree);

  const state: WorktreeState = { commit, branch: header('head', '(detached)'), dirty: {} };
  const status: WorktreeStatus = { state, changes: [], own: [], byProducts: {} };
  for (const change of all) {
    const { path, isUntracked } = change;
    const print = fingerprint(worktree, path);
    if (ownPaths.has(path)) status.own.push(change);
    else if (isUntracked && isByProduct(path, print)) status.byProducts[path] = print;
    else {
      status.changes.push(change);
      state.dirty[path] = print;
    }
  }
  return status;
}

/** The status of a detached checkout that has the commit's files and no others. */
export function statusAt(commit: string): WorktreeStatus {
  return { state: { commit, branch: null, dirty: {} }, changes: [], own: [], byProducts: {} };
}

export async function readWorktreeState(worktree: string): Promise<WorktreeState> {
  return (await readStatus(worktree)).state;
}

function parseChanges(entries: string[], falseEdits: Set<string>): Uncommitted[] {
  const changes = new Map<string, Uncommitted>();
  for (const entry of entries) {
    const change = parseChange(entry, falseEdits);
    if (!change) continue;
    // After `git rm --cached`, a path is listed twice: as removed, and then as untracked.
    const removal = changes.get(change.path);
    changes.set(change.path, removal ? { ...removal, onDisk: 'written' } : change);
  }
  return [...changes.values()];
}

/** The fields are described under "Porcelain Format Version 2" in `git help status`. */
function parseChange(entry: string, falseEdits: Set<string>): Uncommitted | undefined {
  const fields = entry.split(' ');
  const [kind, [inIndex, inTree] = '', submodule = ''] = fields;
  const pathFrom = (index: number) => fields.slice(index).join(' ');
  if (kind === '?') return { path: pathFrom(1), onDisk: 'written', isNew: true, isUntracked: true };
  if (kind === 'u') {
    const onDisk = fields[6] === MODES.absent ? 'deleted' : 'written';
    return { path: pathFrom(10), onDisk, isNew: false, isUntracked: false };
  }
  if (kind !== '1') return undefined;
  const [committedMode, mode = '', , , object = ''] = fields.slice(3);
  const path = pathFrom(8);
  const isAsStaged = inTree === '.' || falseEdits.has(path);
  if (inIndex === '.' && isAsStaged) return undefined;
  const onDisk = inTree === 'D' ? 'deleted' : 'written';
  return {
    path,
    staged: inIndex === '.' ? undefined : { mode, object },
    onDisk: isAsStaged ? undefined : onDisk,
    isNew: committedMode === MODES.absent,
    isUntracked: false,
    hasEditsInside: /[MU]/.test(submodule),
  };
}

/** Agents' clients keep worktrees inside the main checkout. What is in those belongs to them. */
function isOtherWorktree(worktree: string, path: string): boolean {
  return path.endsWith('/') && /\/worktrees\/[^/]+$/.test(gitFolderOf(join(worktree, path)) ?? '');
}

export const DELETED = 'deleted';
export const FOLDER = 'folder';

export function fingerprint(worktree: string, path: string): string {
  try {
    const stats = lstatSync(join(worktree, path), { bigint: true });
    return stats.isDirectory() ? FOLDER : `${stats.size}:${stats.mtimeNs}:${stats.mode}`;
  } catch {
    return DELETED;
  }
}

/** Runs a check or a set-up, records what it creates as by-products, and returns the new status. */
export async function watchForByProducts(
  worktree: string,
  { changes, byProducts }: Pick<WorktreeStatus, 'changes' | 'byProducts'>,
  command: () => Promise<void>,
  options?: Pick<StatusOptions, 'isOwnCheckout'>,
): Promise<WorktreeStatus> {
  const before = changes.map(({ path }) => path);
  let after: WorktreeStatus;
  try {
    await whileMakingByProducts(worktree, { made: byProducts, before }, command);
  } finally {
    after = await readStatus(worktree, options);
    settleByProducts(worktree, after.byProducts);
  }
  return after;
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
  const own = await ownChanges(worktree, committed, before.commit);
  const touched = [...committed, ...Object.keys(before.dirty)].filter(
    (path) => !own.has(path) && before.dirty[path] !== fingerprint(worktree, path),
  );
  return unique([...edited, ...touched]).sort();
}

/**
 * The files in some folders, each named with a trailing slash, that are not both staged and on disk as
 * the commit has them. One `git diff` would do, but takes seconds among 50,000 other files.
 */
export async function uncommittedIn(worktree: string, folders: string[], commit: string) {
  const unstaged = ['ls-files', '-z', '--others', '--modified', '--exclude-standard'];
  const listings = await Promise.all([
    git(worktree, [...unstaged, '--', ...folders]),
    git(worktree, ['diff-index', '-z', '--cached', '--name-only', commit, '--']),
  ]);
  const paths = unique(listings.flatMap(splitEntries));
  return paths.filter((path) => folders.some((folder) => path.startsWith(folder)));
}

async function committedBetween(worktree: string, from: string | null, to: string | null) {
  if (to === null || from === to) return [];
  const listing =
    from === null
      ? ['ls-tree', '-r', '--name-only', '-z', to]
      : ['diff-tree', '-r', '--name-only', '--no-renames', '-z', from, to];
  return splitEntries((await tryGit(worktree, listing)) ?? '');
}
