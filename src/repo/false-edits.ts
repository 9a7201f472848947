import { createHash } from 'node:crypto';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { lstatIfPresent } from '../kernel/files.ts';
import { LIMITS } from '../kernel/limits.ts';
import { type GitOptions, splitEntries } from './git.ts';
import { gitIn, type LinkedWorktree } from './own-git.ts';

const SHA1_LENGTH = 40;

/**
 * Whether a file that git calls modified has the very bytes of the object that it was checked out from.
 * Git compares a file as it would store it now, so one that was committed before its `text` or `filter`
 * attribute applied never matches. Starts no process, since every status asks this.
 */
export function isFalseEdit(worktree: string, path: string, object: string): boolean {
  const file = join(worktree, path);
  try {
    const stats = lstatIfPresent(file);
    if (!stats?.isFile() || stats.size > LIMITS.committedBytes) return false;
    const content = readFileSync(file);
    const hash = createHash(object.length === SHA1_LENGTH ? 'sha1' : 'sha256');
    return hash.update(`blob ${content.length}\0`).update(content).digest('hex') === object;
  } catch {
    // Git's word stands for a file that cannot be read.
    return false;
  }
}

/** The paths that `git diff` lists for the work tree: those that differ, and those that only seem to. */
export async function listEdits(worktree: LinkedWorktree, against: string[], options?: GitOptions) {
  const diff = ['diff', '--raw', '--no-abbrev', '--no-renames', '-z', ...against, '--'];
  const listing = await gitIn(worktree, ['-c', 'diff.autoRefreshIndex=true', ...diff], options);
  const edits: Record<'real' | 'seeming', string[]> = { real: [], seeming: [] };
  const entries = listing.matchAll(/:(\d+) (\d+) (\w+) [^\0]+\0([^\0]+)\0/g);
  for (const [, modeBefore, modeNow, object = '', path = ''] of entries) {
    const isFalse = modeBefore === modeNow && isFalseEdit(worktree.path, path, object);
    edits[isFalse ? 'seeming' : 'real'].push(path);
  }
  return edits;
}

/**
 * Runs a merge while these false edits are off the disk, and then checks out those that it has not
 * written. Git refuses to overwrite a file that it calls modified, but has no objection to a missing one.
 */
export async function withoutFiles<T>(
  worktree: LinkedWorktree,
  paths: string[],
  merge: () => Promise<T>,
): Promise<T> {
  try {
    for (const path of paths) rmSync(join(worktree.path, path));
    return await merge();
  } finally {
    const listing = await gitIn(worktree, ['diff-files', '--name-only', '--diff-filter=D', '-z']);
    const removed = new Set(paths);
    const missing = splitEntries(listing).filter((path) => removed.has(path));
    await gitIn(worktree, ['checkout-index', '-z', '--stdin'], { input: missing.join('\0') });
  }
}
