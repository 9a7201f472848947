import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { git, splitEntries } from '../repo/git.ts';
import { readWorktreeState, type WorktreeState } from '../repo/worktree-state.ts';

/**
 * Files that the set-up or the checks create and that the project forgot to ignore, each with its
 * fingerprint. They are no agent's work, and must neither land nor keep a worktree alive.
 */
export type ByProducts = WorktreeState['dirty'];

/** The function that this returns lists the untracked files that have appeared since. */
export async function watchForByProducts(worktree: string): Promise<() => Promise<ByProducts>> {
  const before = await readWorktreeState(worktree);
  return async () => {
    const { dirty } = await readWorktreeState(worktree);
    const added = Object.entries(dirty).filter(([path]) => !Object.hasOwn(before.dirty, path));
    if (added.length === 0) return {};
    const listing = await git(worktree, ['ls-files', '-z', '--others', '--exclude-standard']);
    const untracked = new Set(splitEntries(listing));
    return Object.fromEntries(added.filter(([path]) => untracked.has(path)));
  };
}

/** One that somebody has edited or committed since is left alone. */
export async function removeByProducts(worktree: string, byProducts: ByProducts): Promise<void> {
  if (Object.keys(byProducts).length === 0) return;
  const { dirty } = await readWorktreeState(worktree);
  for (const [path, fingerprint] of Object.entries(byProducts)) {
    if (dirty[path] === fingerprint) rmSync(join(worktree, path), { force: true });
  }
}
