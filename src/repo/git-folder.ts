import { existsSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isInside, realPath } from '../kernel/files.ts';

/** The git folder that a checkout's `.git` is or names. Undefined if it has no `.git`. */
export function gitFolderOf(worktree: string): string | undefined {
  const link = join(worktree, '.git');
  const stats = statSync(link, { throwIfNoEntry: false });
  if (!stats?.isFile()) return stats && link;
  const named = /^gitdir: (.*?)\r?\n?$/s.exec(readFileSync(link, 'utf8'))?.[1];
  return named && resolve(worktree, named);
}

/** False for a folder whose `.git` has gone, or has been replaced by `git init`. */
export function isCheckoutOf(commonDir: string, folder: string): boolean {
  const gitFolder = gitFolderOf(folder);
  return (
    gitFolder !== undefined && existsSync(gitFolder) && isInside(commonDir, realPath(gitFolder))
  );
}

/** The commits that an unfinished merge is bringing in. */
export function mergeHeadsOf(worktree: string): string[] {
  const file = join(gitFolderOf(worktree) ?? worktree, 'MERGE_HEAD');
  return existsSync(file) ? readFileSync(file, 'utf8').split('\n').filter(Boolean) : [];
}

/** The git command that has stopped halfway through a series of commits, if one has. */
export function unfinishedSeries(worktree: string): 'rebase' | 'am' | 'cherry-pick' | undefined {
  const has = (name: string) => existsSync(join(gitFolderOf(worktree) ?? worktree, name));
  if (has('rebase-apply/applying')) return 'am';
  if (has('rebase-merge') || has('rebase-apply')) return 'rebase';
  return has('sequencer') ? 'cherry-pick' : undefined;
}
