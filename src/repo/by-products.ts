import { existsSync, readFileSync, rmSync, statSync, utimes } from 'node:fs';
import { join } from 'node:path';
import { SECOND } from '../kernel/clock.ts';
import { lstatIfPresent, writeFileAtomically } from '../kernel/files.ts';
import { gitFolderOf } from './git-folder.ts';

// By-products are the files that a check or the set-up creates, and that the project forgot to
// ignore. They are nobody's work. A record in the worktree's git folder lists them, so that they are
// known to every process, also after the one that ran the command was killed.

/** A fingerprint for each path. A file that has been edited since is no by-product any more. */
export type ByProducts = Record<string, string>;

interface Ledger {
  made: ByProducts;
  /** While a command runs: the untracked files that were there before it. */
  before?: string[];
}

const HEARTBEAT = SECOND / 4;
/** A command may still write for a moment after the last heartbeat of the process that ran it. */
const GRACE = SECOND;

function ledgerOf(worktree: string): string {
  return join(gitFolderOf(worktree) ?? join(worktree, '.git'), 'baton', 'by-products.json');
}

export function hasByProducts(worktree: string): boolean {
  return existsSync(ledgerOf(worktree));
}

/** Those that were there when the last command ended. */
export function listByProducts(worktree: string): string[] {
  if (!hasByProducts(worktree)) return [];
  const { made }: Ledger = JSON.parse(readFileSync(ledgerOf(worktree), 'utf8'));
  return Object.keys(made);
}

/** Tells the by-products among a worktree's untracked files. */
export function byProductMatcher(worktree: string): (path: string, print: string) => boolean {
  const file = ledgerOf(worktree);
  let ledger: Ledger;
  let aliveUntil: number;
  try {
    aliveUntil = statSync(file).mtimeMs + GRACE;
    ledger = JSON.parse(readFileSync(file, 'utf8'));
  } catch {
    return () => false;
  }
  const before = ledger.before && new Set(ledger.before);
  const changedAt = (path: string) => lstatIfPresent(join(worktree, path))?.ctimeMs ?? 0;
  return (path, print) =>
    ledger.made[path] === print ||
    (before !== undefined && !before.has(path) && changedAt(path) <= aliveUntil);
}

/** Until `settleByProducts` is called, every untracked file that the command adds counts as one. */
export async function whileMakingByProducts<T>(
  worktree: string,
  ledger: Required<Ledger>,
  command: () => Promise<T>,
): Promise<T> {
  const file = ledgerOf(worktree);
  writeFileAtomically(file, JSON.stringify(ledger));
  const beat = () => utimes(file, new Date(), new Date(), () => {});
  const heartbeat = setInterval(beat, HEARTBEAT);
  try {
    return await command();
  } finally {
    clearInterval(heartbeat);
    if (gitFolderOf(worktree)) writeFileAtomically(file, JSON.stringify(ledger));
  }
}

export function settleByProducts(worktree: string, made: ByProducts): void {
  const file = ledgerOf(worktree);
  if (Object.keys(made).length === 0) rmSync(file, { force: true });
  else writeFileAtomically(file, JSON.stringify({ made } satisfies Ledger));
}
