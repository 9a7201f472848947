import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { lstatIfPresent } from '../../kernel/files.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import { withoutFalseEdits } from '../../repo/false-edits.ts';
import { git, splitEntries } from '../../repo/git.ts';
import { gitIn, type LinkedWorktree } from '../../repo/own-git.ts';
import { isLikelySecret } from '../../repo/snapshots.ts';

/** Returns the paths that conflict. If there are any, the merge is left in progress. */
export function merge(
  worktree: LinkedWorktree,
  commit: string,
  { message, fastForward }: { message: string; fastForward: boolean },
): Promise<string[]> {
  const style = fastForward ? '--ff' : '--no-ff';
  const command = ['merge', '-q', style, '--no-log', '-m', maskSecrets(message), commit];
  return withoutFalseEdits(worktree, commit, () => conflictsOf(worktree, command));
}

/** Commits the change between two commits once more. Returns the paths that conflict. */
export async function replay(worktree: LinkedWorktree, from: string, to: string) {
  const conflicts = await undo(worktree, to, from);
  if (conflicts.length === 0)
    await gitIn(worktree, ['commit', '-q', '--allow-empty', '-m', 'Land again']);
  return conflicts;
}

/**
 * Stages the opposite of the change between two commits, neither of which need be an ancestor.
 * Returns the paths that conflict, whose markers name a commit as those of a merge do.
 */
export function undo(worktree: LinkedWorktree, from: string, to: string): Promise<string[]> {
  const command = ['merge-recursive', to, '--', 'HEAD', from];
  return withoutFalseEdits(worktree, from, () => conflictsOf(worktree, command));
}

async function conflictsOf(worktree: LinkedWorktree, command: string[]): Promise<string[]> {
  try {
    await gitIn(worktree, command);
    return [];
  } catch (error) {
    const unmerged = await gitIn(worktree, ['diff', '--name-only', '--diff-filter=U', '-z']);
    if (unmerged === '') throw error;
    return splitEntries(unmerged);
  }
}

/** Baton merges commits by their ids, which tells its markers from those in a manual or a test. */
const CONFLICT = /^>{7} [0-9a-f]{40}/m;

export function filesWithConflictMarkers(worktree: string, paths: readonly string[]): string[] {
  return paths.filter((path) => {
    const file = join(worktree, path);
    const isFile = lstatIfPresent(file)?.isFile();
    return isFile && CONFLICT.test(readFileSync(file, 'latin1'));
  });
}

export interface Difference {
  paths: string[];
  /** New files that look like credentials, as they stand in the worktree. */
  credentials: string[];
}

/** What the commit that is checked out changes, compared with another. */
export async function differenceFrom(worktree: string, base: string): Promise<Difference> {
  const listing = ['diff-tree', '-r', '--name-status', '--no-renames', '-z', base, 'HEAD', '--'];
  const fields = splitEntries(await git(worktree, listing));
  const paths = fields.filter((_field, index) => index % 2 === 1);
  const added = paths.filter((_path, index) => fields[2 * index] === 'A');
  return { paths, credentials: added.filter((path) => isLikelySecret(worktree, path)) };
}
