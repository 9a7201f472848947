import { lstatSync, readdirSync, rmSync, type Stats } from 'node:fs';
import { join } from 'node:path';

/** For each path, a text that differs once the file has been touched in any way. */
export type Stamps = Map<string, string>;

/** A program can put back a file's size and modification time, but not its change time. */
export function stampOf(stats: Stats): string {
  const { ino, size, mode, mtimeMs, ctimeMs } = stats;
  return stats.isDirectory() ? String(mode) : [mode, ino, size, mtimeMs, ctimeMs].join();
}

/** Visits the paths and all below them, a folder before its contents. Links are not followed. */
export function walk(
  folder: string,
  paths: string[],
  shouldEnter: (path: string, stats: Stats) => boolean,
): void {
  for (const path of paths) {
    const file = `${folder}/${path}`;
    const stats = lstatSync(file, { throwIfNoEntry: false });
    if (!stats || !shouldEnter(path, stats) || !stats.isDirectory()) continue;
    const contents = readdirSync(file).map((name) => `${path}/${name}`);
    walk(folder, contents, shouldEnter);
  }
}

export function stampFiles(folder: string, roots: string[]): Stamps {
  const stamps: Stamps = new Map();
  walk(folder, roots, (path, stats) => {
    stamps.set(path, stampOf(stats));
    return true;
  });
  return stamps;
}

/** Deletes all under the roots that is not as it was stamped, and returns the paths that are left. */
export function removeTouched(folder: string, roots: string[], stamps: Stamps): Set<string> {
  const untouched = new Set<string>();
  walk(folder, roots, (path, stats) => {
    if (stamps.get(path) === stampOf(stats)) untouched.add(path);
    else rmSync(join(folder, path), { recursive: true, force: true });
    return untouched.has(path);
  });
  return untouched;
}
