import { lstatSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { readTextIfPresent } from '../kernel/files.ts';

/**
 * Puts a client's settings into a worktree for one launch, hidden from git, and returns what takes
 * them out again. A project that has a file of its own there keeps it, and is lent nothing.
 */
export function lendFile(worktree: string, file: { path: string; content: string }): () => void {
  const path = join(worktree, file.path);
  const folder = dirname(path);
  const loans = new Map([
    [join(folder, '.gitignore'), `/.gitignore\n/${basename(path)}\n`],
    [path, file.content],
  ]);
  const entryAt = (place: string) => lstatSync(place, { throwIfNoEntry: false });
  // A launch that was killed leaves its loans behind, and those are taken over.
  const isLent = (place: string) =>
    entryAt(place)?.isFile() && readTextIfPresent(place)?.text === loans.get(place);
  const isTaken =
    entryAt(folder)?.isDirectory() === false ||
    [...loans.keys()].some((place) => entryAt(place) && !isLent(place));
  if (isTaken) return () => {};

  mkdirSync(folder, { recursive: true });
  for (const [place, content] of loans) writeFileSync(place, content);
  return () => {
    // What the agent has rewritten is part of its work.
    for (const place of loans.keys()) if (isLent(place)) rmSync(place);
  };
}
