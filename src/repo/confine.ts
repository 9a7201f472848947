import { lstatSync } from 'node:fs';
import { relative, sep } from 'node:path';
import { refused } from '../kernel/errors.ts';
import { isInside, realPath, toPath } from '../kernel/files.ts';

export interface ConfinedPath {
  absolute: string;
  /** From the top of the worktree, with forward slashes. */
  relative: string;
}

/** Resolves a caller's path, refusing one that leaves the worktree or enters `.git`, by a link too. */
export function confine(worktree: string, path: string): ConfinedPath {
  const absolute = realPath(toPath(path, worktree));
  // Whatever is still a link after resolving points at nothing, and a write would follow it.
  const isDangling = lstatSync(absolute, { throwIfNoEntry: false })?.isSymbolicLink();
  if (!isInside(worktree, absolute) || isDangling) {
    const message = `${path} leads outside the worktree ${worktree}. Give a path inside it.`;
    throw refused('PATH_OUTSIDE_WORKTREE', message, { path });
  }
  const segments = relative(worktree, absolute).split(sep);
  if (segments.some((segment) => segment.toLowerCase() === '.git')) {
    throw refused('PATH_INSIDE_GIT', `${path} is inside .git, which is off limits.`, { path });
  }
  return { absolute, relative: segments.join('/') };
}
