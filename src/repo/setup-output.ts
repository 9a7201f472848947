import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pause } from '../kernel/clock.ts';
import { scopeMatcher } from '../kernel/globs.ts';
import type { Settings } from '../kernel/settings/index.ts';
import { splitEntries } from './git.ts';
import { gitIn, type LinkedWorktree } from './own-git.ts';
import type { SetupInputs } from './setup-inputs.ts';
import { removeTouched, type Stamps, stampFiles } from './stamps.ts';

/** One need for the set-up's output, in a worktree that holds nothing of an agent's but a commit. */
export interface SetupRequest {
  worktree: LinkedWorktree;
  settings: Settings;
  /** From `readRecipe`. */
  recipe: string;
  run(): Promise<void>;
}

/** What a set-up made in a worktree, file by file, so that it need not run again while that stands. */
export interface SetupOutput {
  inputs: SetupInputs;
  /** The untracked files and folders at the top of what was made, but for the caches. */
  roots: string[];
  stamps: Stamps;
}

/** The files and folders at the top of all that git does not track, ignored or not. */
export async function listUntracked(worktree: LinkedWorktree): Promise<string[]> {
  const listing = await gitIn(worktree, ['ls-files', '-z', '--others', '--directory']);
  return splitEntries(listing).map((path) => path.replace(/\/$/, ''));
}

export async function recordOutput(
  { worktree, settings }: SetupRequest,
  inputs: SetupInputs,
  made: string[],
): Promise<SetupOutput> {
  const isCache = scopeMatcher(settings.worktrees.keep);
  const roots = made.filter((path) => !isCache(path));
  const stamps = stampFiles(worktree.path, roots);
  await awaitNextTick(join(worktree.gitDir, 'baton-clock'));
  return { inputs, roots, stamps };
}

/** Removes what has been added to the output. False if any of it was changed or removed. */
export function restoreOutput(worktree: string, { roots, stamps }: SetupOutput): boolean {
  return removeTouched(worktree, roots, stamps).size === stamps.size;
}

/** A disk's clock moves in steps of up to seconds, and an edit within one would keep its stamp. */
async function awaitNextTick(probe: string): Promise<void> {
  const readClock = () => {
    writeFileSync(probe, 'tick');
    return statSync(probe).ctimeMs;
  };
  const start = readClock();
  while (readClock() === start) await pause(5);
}
