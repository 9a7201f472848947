import { lstatSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { randomId, sha256 } from '../kernel/ids.ts';
import { LIMITS } from '../kernel/limits.ts';
import { containsSecret, isSecretFileName } from '../kernel/secrets.ts';
import { BATON_IDENTITY, git, splitEntries } from './git.ts';
import { isOwnFile, MIXED_FOLDERS } from './own-files.ts';
import { DELETED, FOLDER, type WorktreeState } from './worktree-state.ts';

const TREE_MODE = '040000';

export interface Snapshot {
  /** The git tree of the worktree as it stands, less any uncommitted credentials. */
  tree: string;
  /** Equal for two snapshots exactly when a check would see the same project files in both. */
  content: string;
}

export function isLikelySecret(worktree: string, path: string): boolean {
  const file = join(worktree, path);
  const stats = lstatSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) return false;
  if (isSecretFileName(path)) return true;
  return stats.size <= LIMITS.textBytes && containsSecret(readFileSync(file, 'latin1'));
}

export async function takeSnapshot(worktree: string, state: WorktreeState): Promise<Snapshot> {
  const paths: string[] = [];
  // What the tree cannot show still decides whether a check's result would be the same.
  const unseen: string[] = [];
  for (const [path, print] of Object.entries(state.dirty)) {
    const isSecret = print !== DELETED && isLikelySecret(worktree, path);
    if (isSecret) unseen.push(`${path}:${print}`);
    else paths.push(path);
    if (print === FOLDER) unseen.push(randomId('changed submodule'));
  }
  const tree = await writeTree(worktree, state.commit, paths);
  const project = await projectEntries(worktree, tree);
  return { tree, content: sha256([...project, ...unseen].join('\0')) };
}

/** A tree's entries less Baton's own. Only the folders that hold both kinds are opened. */
async function projectEntries(worktree: string, tree: string): Promise<string[]> {
  const listing = ['ls-tree', '--full-tree', '-z', tree, '--', '.', ...MIXED_FOLDERS];
  return splitEntries(await git(worktree, listing)).filter((entry) => {
    const path = entry.slice(entry.indexOf('\t') + 1);
    return !isOwnFile(entry.startsWith(TREE_MODE) ? `${path}/` : path);
  });
}

export interface CommitRequest {
  /** The commit that the paths are laid over. */
  base: string | null;
  paths: string[];
  message: string;
  /** Fixed by the caller, so that two processes that save the same work make the same commit. */
  time: number;
}

/** Commits the paths as they are on disk, and moves no branch. */
export async function commitPaths(worktree: string, request: CommitRequest): Promise<string> {
  const tree = await writeTree(worktree, request.base, request.paths);
  const parent = request.base === null ? [] : ['-p', request.base];
  const date = `@${Math.floor(request.time / 1000)} +0000`;
  return git(worktree, ['commit-tree', '--no-gpg-sign', tree, ...parent], {
    input: request.message,
    env: { ...BATON_IDENTITY, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date },
  });
}

/** Stages the paths over a commit in an index of our own, so that the user's is never touched. */
async function writeTree(worktree: string, base: string | null, paths: string[]): Promise<string> {
  if (base !== null && paths.length === 0) return git(worktree, ['rev-parse', `${base}^{tree}`]);
  const folder = mkdtempSync(join(tmpdir(), 'baton-index-'));
  const env = { GIT_INDEX_FILE: join(folder, 'index') };
  try {
    await git(worktree, ['read-tree', base ?? '--empty'], { env });
    if (paths.length > 0) {
      const update = ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'];
      await git(worktree, update, { env, input: paths.join('\0') });
    }
    return await git(worktree, ['write-tree'], { env });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
