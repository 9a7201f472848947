import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { unique } from '../kernel/collections.ts';
import { lstatIfPresent } from '../kernel/files.ts';
import { randomId, sha256 } from '../kernel/ids.ts';
import { LIMITS } from '../kernel/limits.ts';
import { containsSecret, isSecretFileName } from '../kernel/secrets.ts';
import { BATON_IDENTITY, git, isGarbled, splitEntries, tryGit } from './git.ts';
import { isOwnFile, MIXED_FOLDERS } from './own-files.ts';
import { type FileVersion, MODES, pathsWithAttribute } from './patches.ts';
import { askAbout, treeIdOf } from './remembered.ts';
import { foldersAbove, TreeDraft } from './trees.ts';
import { readStatus, type Uncommitted, type WorktreeStatus } from './worktree-state.ts';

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

export type Unfit = 'repository' | 'credentials_file' | 'huge' | 'name';

/** The files that must not enter git's object store at all, each with the reason. */
export async function findUnfitFiles(worktree: string, changes: Uncommitted[]) {
  const unfit = new Map<string, Unfit>();
  for (const { path, isNew, onDisk } of changes) {
    const stats = lstatIfPresent(join(worktree, path));
    if (!stats && isGarbled(path)) unfit.set(path, 'name');
    if (!stats || onDisk === 'deleted') continue;
    const isHuge = stats.size > LIMITS.committedBytes;
    if (!isNew) {
      if (isHuge && !(await wasHuge(worktree, path))) unfit.set(path, 'huge');
    } else if (path.endsWith('/')) unfit.set(path, 'repository');
    else if (stats.isFile() && isSecretFileName(path)) unfit.set(path, 'credentials_file');
    else if (isHuge) unfit.set(path, 'huge');
  }
  // LFS commits a small pointer in place of a file, and git-crypt and its like commit cipher text.
  for (const [path, filter] of await pathsWithAttribute(worktree, 'filter', [...unfit.keys()])) {
    if (unfit.get(path) === (filter === 'lfs' ? 'huge' : 'credentials_file')) unfit.delete(path);
  }
  return unfit;
}

/** A project that already has such a file has a host that takes it. */
async function wasHuge(worktree: string, path: string): Promise<boolean> {
  const size = await tryGit(worktree, ['cat-file', '-s', `HEAD:${path}`]);
  return Number(size) > LIMITS.committedBytes;
}

export async function takeSnapshot(worktree: string, known?: WorktreeStatus): Promise<Snapshot> {
  const status = known ?? (await readStatus(worktree));
  const { state, changes } = status;
  const unfit = await findUnfitFiles(worktree, changes);
  // What the tree cannot show still decides whether a check's result would be the same.
  const unseen = [...unfit.keys()].map((path) => `${path}:${state.dirty[path]}`);
  if (changes.some(({ hasEditsInside }) => hasEditsInside)) unseen.push(randomId('submodule'));
  const fit = changes.filter(({ path }) => !unfit.has(path));
  const tree = await treeOf(worktree, status, fit);
  return { tree, content: await contentOf(worktree, tree, unseen) };
}

/** The `content` of a tree or a commit. Only the folders that hold Baton's files too are opened. */
export async function contentOf(folder: string, tree: string, unseen: string[] = []) {
  const listing = ['ls-tree', '--full-tree', '-z', tree, '--', '.', ...MIXED_FOLDERS];
  const project = splitEntries(await askAbout([tree], folder, listing)).filter((entry) => {
    const path = entry.slice(entry.indexOf('\t') + 1);
    return !isOwnFile(entry.startsWith(MODES.folder) ? `${path}/` : path);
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

const treesOfStatus = new WeakMap<WorktreeStatus, Map<string, string>>();

/**
 * The commit that is checked out, with some of the status's changes. One status stands for one moment,
 * so the work that is saved from it and the files that are checked from it are the same tree.
 */
export async function treeOf(worktree: string, status: WorktreeStatus, changes: Uncommitted[]) {
  const trees = treesOfStatus.get(status) ?? new Map<string, string>();
  const key = changes.map(({ path }) => path).join('\0');
  const tree = trees.get(key) ?? (await writeTree(worktree, status.state.commit, changes));
  treesOfStatus.set(status, trees.set(key, tree));
  return tree;
}

/**
 * The tree that `git add` of these paths would give: first what is staged, then what is on disk,
 * through the project's filters. The user's index is never touched.
 */
export async function writeTree(worktree: string, base: string | null, changes: TreeChange[]) {
  if (base !== null && changes.length === 0) return treeIdOf(worktree, base);
  const paths = changes.map(({ path }) => path);
  const draft = await TreeDraft.open(worktree, base, paths);
  const added = await addToScratchIndex(worktree, draft, changes);
  return draft.write(new Map(paths.map((path) => [path, added.get(path) ?? null])));
}

/**
 * Returns the index's files. It starts with only what git consults when it adds a file: the former
 * version, for its mode and line ends, and the rules in the folders above, which may not be on disk.
 */
function addToScratchIndex(worktree: string, draft: TreeDraft, changes: TreeChange[]) {
  const written = changes.flatMap(({ path, onDisk }) => (onDisk === 'written' ? path : []));
  const folders = written.length > 0 ? unique(['', ...written.flatMap(foldersAbove)]) : [];
  const rules = folders.map((folder) => `${folder}.gitattributes`);
  const consulted = [...changes.map(({ path }) => path), ...rules];
  const files = new Map(consulted.map((path) => [path, draft.fileAt(path)]));
  for (const { path, staged, onDisk } of changes) {
    if (onDisk === 'deleted') files.delete(path);
    else if (staged) files.set(path, staged);
  }
  const entries = [...files].flatMap(([path, file]) =>
    file && file.mode !== MODES.absent ? `${file.mode} ${file.object}\t${path}` : [],
  );
  return withScratchIndex(async (env) => {
    const update = async (options: string[], lines: string[]) => {
      if (lines.length === 0) return;
      const input = lines.map((line) => `${line}\0`).join('');
      await git(worktree, [...PLAIN_INDEX, 'update-index', '-z', ...options], { env, input });
    };
    await update(['--index-info'], entries);
    await update(['--add', '--remove', '--replace', '--stdin'], written);
    const listing = await git(worktree, ['ls-files', '-z', '--stage'], { env });
    return new Map(splitEntries(listing).map(parseIndexEntry));
  });
}

function parseIndexEntry(entry: string): [path: string, FileVersion] {
  const [mode = '', object = ''] = entry.split(' ');
  return [entry.slice(entry.indexOf('\t') + 1), { mode, object }];
}

/**
 * A split index would leave its shared half behind in the user's git folder. With `core.ignoreStat`, git
 * would take a file's former version for the present one, and not read it.
 */
const PLAIN_INDEX = ['-c', 'core.splitIndex=false', '-c', 'core.ignoreStat=false'];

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
