import { unique } from '../kernel/collections.ts';
import { git, tryGit } from './git.ts';

// Work that was done in a worktree, and that is neither in its files nor in the history of its HEAD.

const SWITCH = /^checkout: moving from (\S+) to (\S+)$/;

interface Move {
  commit: string;
  action: string;
}

/** Where HEAD has been, the latest first. */
async function movesOf(worktree: string): Promise<Move[]> {
  const log = ['log', '--walk-reflogs', '--no-show-signature', '--format=%H %gs', 'HEAD', '--'];
  const lines = ((await tryGit(worktree, log)) ?? '').matchAll(/^(\w+) (.*)$/gm);
  return [...lines].map(([, commit = '', action = '']) => ({ commit, action }));
}

/**
 * Keeps the commits that were made here and then switched away from, or that `branch` has and `kept`
 * lack. Returns a ref for each line of them.
 */
export async function keepAbandonedCommits(worktree: string, branch: string, kept: string[]) {
  const moves = await movesOf(worktree);
  const left = moves.filter(
    ({ action }, index) => !SWITCH.test(action) && SWITCH.test(moves[index - 1]?.action ?? ''),
  );
  const tips = unique([`refs/heads/${branch}`, ...left.map(({ commit }) => commit)]);
  const listing = ['rev-list', '--parents', '--ignore-missing', ...tips, '--not', ...kept, '--'];
  const lines = (await git(worktree, listing)).split('\n').filter(Boolean);
  const parents = new Set(lines.flatMap((line) => line.split(' ').slice(1)));
  const refs: string[] = [];
  for (const [commit = ''] of lines.map((line) => line.split(' '))) {
    if (parents.has(commit)) continue;
    refs.push(await keepCommit(worktree, commit));
  }
  return refs;
}

/** Returns the ref that keeps it. */
export async function keepCommit(folder: string, commit: string): Promise<string> {
  const ref = `refs/baton/kept/${commit.slice(0, 12)}`;
  await git(folder, ['update-ref', ref, commit]);
  return ref;
}

/** All worktrees share one list of stashes, in which only the branch's name tells whose each is. */
export async function stashesMadeIn(worktree: string, branch: string): Promise<string[]> {
  const listing = await git(worktree, ['stash', 'list', '--format=%gd %P %gs']);
  if (listing === '') return [];
  const moves = await movesOf(worktree);
  const madeHere = new Set(
    moves.flatMap(({ commit, action }) => (/^commit/.test(action) ? commit : [])),
  );
  const stashes = [...listing.matchAll(/^(\S+) (\w+) [\w ]*?(?:WIP on|On) ([^:]+):/gm)];
  const own = stashes.filter(([, , parent = '', on]) => on === branch || madeHere.has(parent));
  return own.map(([, name = '']) => name);
}
