import { join } from 'node:path';
import { statIfPresent } from '../kernel/files.ts';
import type { Repository } from './repository.ts';

/** The files of which git replaces at least one when it moves, creates or deletes any of these refs. */
export function filesOfRefs({ commonDir }: Repository, refs: string[]): string[] {
  return ['packed-refs', 'reftable/tables.list', ...refs].map((file) => join(commonDir, file));
}

/** Changes whenever one of the files does. Take it before asking git, so that no change is missed. */
export function stampOf(paths: string[]): string {
  const stamps = paths.map((path) => {
    // With reftable, `refs/heads` is a file, and a plain stat of a path below it throws.
    const stats = statIfPresent(path);
    return stats && `${stats.ino}:${stats.size}:${stats.mtimeMs}`;
  });
  return stamps.join();
}
