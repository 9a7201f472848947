import { createHash } from 'node:crypto';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { sum } from '../kernel/collections.ts';
import { lstatIfPresent } from '../kernel/files.ts';
import { LIMITS } from '../kernel/limits.ts';
import { splitEntries } from './git.ts';
import { gitIn, gitOnPaths, type LinkedWorktree } from './own-git.ts';
import { sizesOf } from './patches.ts';

// A false edit is a file that git calls modified, though it has the very bytes of the object that it
// was checked out from. Git compares a file as it would store it now, so one that was committed before
// its `text` or `filter` attribute applied never matches.

const SHA1_LENGTH = 40;

/** Hashing this many bytes takes about as long as starting git. */
const FEW_BYTES = 4 * 1024 * 1024;

/** A file that git calls modified and whose mode is unchanged, with the object that git expects. */
interface Suspect {
  path: string;
  object: string;
}

async function findFalseEdits(worktree: string, suspects: Suspect[]): Promise<Set<string>> {
  let files = suspects.flatMap((suspect) => {
    const stats = lstatIfPresent(join(worktree, suspect.path));
    if (!stats?.isFile() || stats.size > LIMITS.committedBytes) return [];
    return { ...suspect, size: stats.size };
  });
  // Every status comes here, and nearly every real edit shows in the file's size.
  if (sum(files.map(({ size }) => size)) > FEW_BYTES) {
    const objects = files.map(({ object }) => object);
    const sizes = await sizesOf(worktree, objects);
    files = files.filter(({ object, size }) => sizes.get(object) === size);
  }
  return new Set(files.filter((file) => hasBytesOfObject(worktree, file)).map(({ path }) => path));
}

function hasBytesOfObject(worktree: string, { path, object }: Suspect): boolean {
  try {
    const content = readFileSync(join(worktree, path));
    const hash = createHash(object.length === SHA1_LENGTH ? 'sha1' : 'sha256');
    return hash.update(`blob ${content.length}\0`).update(content).digest('hex') === object;
  } catch {
    // Git's word stands for a file that cannot be read.
    return false;
  }
}

/** The paths of the false edits among the entries of `git status --porcelain=v2 -z`. */
export function falseEditsInStatus(worktree: string, entries: string[]): Promise<Set<string>> {
  const suspects = entries.flatMap((entry) => {
    const [, , object, path] = /^1 .M \S+ \d+ (\d+) \1 \w+ (\w+) (.*)$/s.exec(entry) ?? [];
    return object && path ? { path, object } : [];
  });
  return findFalseEdits(worktree, suspects);
}

/** The files that differ from a commit, and those that only seem to. */
export async function listEdits(worktree: LinkedWorktree, commit: string) {
  const diff = ['diff', '--raw', '--no-abbrev', '--no-renames', '-z', commit, '--'];
  const listing = await gitIn(worktree, ['-c', 'diff.autoRefreshIndex=true', ...diff]);
  const entries = [...listing.matchAll(/:(\d+) (\d+) (\w+) [^\0]+\0([^\0]+)\0/g)].map(
    ([, before, now, object = '', path = '']) => ({ path, object, hasSameMode: before === now }),
  );
  const suspects = entries.filter(({ hasSameMode }) => hasSameMode);
  const seeming = await findFalseEdits(worktree.path, suspects);
  return { real: entries.map(({ path }) => path).filter((path) => !seeming.has(path)), seeming };
}

/**
 * Runs a merge of `theirs` while the false edits that it may write are off the disk: git refuses to
 * overwrite a file that it calls modified, but has no objection to a missing one. The others stay,
 * since after a crash here their absence would pass for a part of the work.
 */
export async function withoutFalseEdits<T>(
  worktree: LinkedWorktree,
  theirs: string,
  merge: () => Promise<T>,
): Promise<T> {
  const { seeming } = await listEdits(worktree, 'HEAD');
  if (seeming.size === 0) return merge();
  const differing = ['diff-tree', '-r', '--name-only', '--no-renames', '-z', 'HEAD', theirs, '--'];
  const paths = splitEntries(await gitIn(worktree, differing)).filter((path) => seeming.has(path));
  try {
    for (const path of paths) rmSync(join(worktree.path, path));
    return await merge();
  } finally {
    await putBack(worktree, paths);
  }
}

/** Checks out those of the files that the merge has neither written nor deleted, even in a conflict. */
async function putBack(worktree: LinkedWorktree, paths: string[]): Promise<void> {
  const listing = await gitIn(worktree, ['diff-files', '--name-only', '--diff-filter=D', '-z']);
  const tracked = new Set(splitEntries(listing));
  // Git also calls a file deleted if the merge has put a folder in its place.
  const missing = paths.filter(
    (path) => tracked.has(path) && !lstatIfPresent(join(worktree.path, path)),
  );
  await gitOnPaths(worktree, ['checkout', '--ours'], missing);
}
