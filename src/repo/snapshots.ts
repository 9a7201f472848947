import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { lstatIfPresent } from '../kernel/files.ts';
import { randomId, sha256 } from '../kernel/ids.ts';
import { LIMITS } from '../kernel/limits.ts';
import { containsSecret, isSecretFileName } from '../kernel/secrets.ts';
import { BATON_IDENTITY, git, splitEntries } from './git.ts';
import { isOwnFile, MIXED_FOLDERS } from './own-files.ts';
import { pathsWithAttribute } from './patches.ts';
import { readStatus, type Uncommitted, type WorktreeStatus } from './worktree-state.ts';

const TREE_MODE = '040000';

export interface Snapshot {
  /** The git tree of the worktree as it stands, less the new files that cannot be committed. */
  tree: string;
  /** Equal for two snapshots exactly when a check would see the same project files in both. */
  content: string;
}

export function isLikelySecret(worktree: string, path: string): boolean {
  const file = join(worktree, path);
  const stats = lstatIfPresent(file);
  if (!stats?.isFile()) return false;
  if (isSecretFileName(path)) return true;
  return stats.size <= LIMITS.textBytes && containsSecret(readFileSync(file, 'latin1'));
}

export type Unfit = 'repository' | 'credentials_file' | 'huge';

/** The new files that must not enter git's object store at all, each with the reason. */
export async function findUnfitFiles(worktree: string, changes: Uncommitted[]) {
  const unfit = new Map<string, Unfit>();
  for (const { path, isNew, onDisk } of changes) {
    if (!isNew || onDisk === 'deleted') continue;
    const stats = lstatIfPresent(join(worktree, path));
    if (path.endsWith('/')) unfit.set(path, 'repository');
    else if (stats?.isFile() && isSecretFileName(path)) unfit.set(path, 'credentials_file');
    else if (stats && stats.size > LIMITS.committedBytes) unfit.set(path, 'huge');
  }
  // LFS commits a small pointer in place of a file, and git-crypt and its like commit cipher text.
  for (const [path, filter] of await pathsWithAttribute(worktree, 'filter', [...unfit.keys()])) {
    if (unfit.get(path) === (filter === 'lfs' ? 'huge' : 'credentials_file')) unfit.delete(path);
  }
  return unfit;
}

export async function takeSnapshot(worktree: string, known?: WorktreeStatus): Promise<Snapshot> {
  const { state, changes } = known ?? (await readStatus(worktree));
  const unfit = await findUnfitFiles(worktree, changes);
  // What the tree cannot show still decides whether a check's result would be the same.
  const unseen = [...unfit.keys()].map((path) => `${path}:${state.dirty[path]}`);
  if (changes.some(({ hasEditsInside }) => hasEditsInside)) unseen.push(randomId('submodule'));
  const fit = changes.filter(({ path }) => !unfit.has(path));
  const tree = await writeTree(worktree, state.commit, fit);
  return { tree, content: await contentOf(worktree, tree, unseen) };
}

/** The `content` of a tree or a commit. Only the folders that hold Baton's files too are opened. */
export async function contentOf(folder: string, tree: string, unseen: string[] = []) {
  const listing = ['ls-tree', '--full-tree', '-z', tree, '--', '.', ...MIXED_FOLDERS];
  const project = splitEntries(await git(folder, listing)).filter((entry) => {
    const path = entry.slice(entry.indexOf('\t') + 1);
    return !isOwnFile(entry.startsWith(TREE_MODE) ? `${path}/` : path);
  });
  return sha256([...project, ...unseen].join('\0'));
}

export interface CommitRequest {
  parents: string[];
  message: string;
  /** Fixed by the caller, so that two processes that save the same work make the same commit. */
  time: number;
}

/** Moves no branch. */
export function commitTree(folder: string, tree: string, request: CommitRequest): Promise<string> {
  const parents = request.parents.flatMap((parent) => ['-p', parent]);
  const date = `@${Math.floor(request.time / 1000)} +0000`;
  return git(folder, ['commit-tree', '--no-gpg-sign', tree, ...parents], {
    input: request.message,
    env: { ...BATON_IDENTITY, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date },
  });
}

export type TreeChange = Pick<Uncommitted, 'path' | 'staged' | 'onDisk'>;

/**
 * The tree that `git add` of these paths would give: first what is staged, then what is on disk,
 * through the project's filters. It is built in an index of our own, so the user's is never touched.
 */
export async function writeTree(worktree: string, base: string | null, changes: TreeChange[]) {
  if (base !== null && changes.length === 0) return git(worktree, ['rev-parse', `${base}^{tree}`]);
  return withScratchIndex(async (env) => {
    const update = async (options: string[], entries: string[]) => {
      if (entries.length === 0) return;
      const input = entries.map((entry) => `${entry}\0`).join('');
      await git(worktree, [...UNSHARED_INDEX, 'update-index', '-z', ...options], { env, input });
    };
    const pathsThatAre = (state: TreeChange['onDisk']) =>
      changes.flatMap(({ path, onDisk }) => (onDisk === state ? path : []));
    const staged = changes.flatMap(({ path, staged }) =>
      staged ? `${staged.mode} ${staged.object}\t${path}` : [],
    );
    await git(worktree, [...UNSHARED_INDEX, 'read-tree', base ?? '--empty'], { env });
    await update(['--index-info'], staged);
    await update(['--force-remove', '--stdin'], pathsThatAre('deleted'));
    await update(['--add', '--remove', '--replace', '--stdin'], pathsThatAre('written'));
    return git(worktree, [...UNSHARED_INDEX, 'write-tree'], { env });
  });
}

/** A split index would leave its shared half behind in the user's git folder. */
export const UNSHARED_INDEX = ['-c', 'core.splitIndex=false'];

/** `work` gets the variable that names the index, and the empty folder that it lies in. */
export async function withScratchIndex<T>(
  work: (env: Record<string, string>, folder: string) => Promise<T>,
): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), 'baton-index-'));
  try {
    return await work({ GIT_INDEX_FILE: join(folder, '.baton-index') }, folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
