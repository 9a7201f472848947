import { constants, lstatSync, mkdirSync, readlinkSync, type Stats, symlinkSync } from 'node:fs';
import { copyFile, readFile, utimes, writeFile } from 'node:fs/promises';
import { basename, join, posix } from 'node:path';
import { batches } from '../kernel/collections.ts';
import { removeTouched, type Stamps, stampFiles, stampOf, walk } from './stamps.ts';

const FILES_AT_ONCE = 16;

interface Entry {
  path: string;
  stats: Stats;
  /** It holds the name of the worktree that it was made in, as a virtual environment's scripts do. */
  namesOrigin: boolean;
}

/**
 * A copy of a set-up's output that nothing has run on. The worktrees that it serves lie side by side
 * under names that occur nowhere else, so replacing the name puts every path in it right.
 */
export class Seed {
  readonly roots: string[];
  readonly #folder: string;
  readonly #origin: string;
  readonly #entries: Entry[];
  readonly #stamps: Stamps;

  private constructor(folder: string, origin: string, roots: string[], entries: Entry[]) {
    this.roots = roots;
    this.#folder = folder;
    this.#origin = origin;
    this.#entries = entries;
    this.#stamps = stampFiles(folder, roots);
  }

  /** Undefined for output that can only work where it was made. */
  static async save(worktree: string, roots: string[], folder: string): Promise<Seed | undefined> {
    const origin = basename(worktree);
    const entries = await readEntries(worktree, roots, origin);
    if (!entries) return undefined;
    await copyEntries(entries, worktree, folder);
    return new Seed(folder, origin, roots, entries);
  }

  /**
   * Makes `folder` hold the output for the worktree. Of what is there, only what still has its stamp
   * stays. False if the seed itself has been touched.
   */
  async fill(folder: string, stamps: Stamps, worktree: string): Promise<boolean> {
    const reusable: Stamps = new Map();
    for (const { path, namesOrigin } of this.#entries) {
      if (!namesOrigin) reusable.set(path, stamps.get(path) ?? '');
    }
    const present = removeTouched(folder, this.roots, reusable);
    const missing = this.#entries.filter(({ path }) => !present.has(path));
    if (!missing.every(({ path }) => this.#isUntouched(path))) return false;
    const relocate = (text: string) => text.split(this.#origin).join(basename(worktree));
    await copyEntries(missing, this.#folder, folder, relocate);
    return true;
  }

  #isUntouched(path: string): boolean {
    const stats = lstatSync(join(this.#folder, path), { throwIfNoEntry: false });
    return stats !== undefined && stampOf(stats) === this.#stamps.get(path);
  }
}

async function readEntries(worktree: string, roots: string[], origin: string) {
  const entries: Entry[] = [];
  walk(worktree, roots, (path, stats) => {
    const namesOrigin =
      stats.isSymbolicLink() && readlinkSync(join(worktree, path)).includes(origin);
    entries.push({ path, stats, namesOrigin });
    return true;
  });
  const isSpecial = ({ stats }: Entry) =>
    !stats.isFile() && !stats.isDirectory() && !stats.isSymbolicLink();
  if (entries.some(isSpecial)) return undefined;

  // Python corrects the path in its bytecode as it loads it.
  const files = entries.filter(({ path, stats }) => stats.isFile() && !path.endsWith('.pyc'));
  let isMovable = true;
  await forEachFile(files, async (entry) => {
    if (!isMovable) return;
    const content = await readFile(join(worktree, entry.path));
    entry.namesOrigin = content.includes(origin);
    // A path of another length would shift all that follows it in a binary file.
    if (entry.namesOrigin && content.includes(0)) isMovable = false;
  });
  if (!isMovable) return undefined;

  const rewritten = new Set(files.flatMap(({ path, namesOrigin }) => (namesOrigin ? path : [])));
  return entries.filter(({ path }) => !rewritten.has(sourceOfBytecode(path) ?? ''));
}

function sourceOfBytecode(path: string): string | undefined {
  const [, folder, name] = /^(.*)__pycache__\/([^./]+)\.[^/]*pyc$/.exec(path) ?? [];
  return name && `${folder}${name}.py`;
}

/** Files share their blocks with the originals where the disk can do that, and are copied elsewhere. */
async function copyEntries(
  entries: Entry[],
  from: string,
  to: string,
  relocate = (text: string) => text,
): Promise<void> {
  for (const parent of new Set(entries.map(({ path }) => posix.dirname(path)))) {
    mkdirSync(join(to, parent), { recursive: true });
  }
  for (const { path, stats } of entries) {
    if (stats.isDirectory()) mkdirSync(join(to, path), { recursive: true });
    if (stats.isSymbolicLink())
      symlinkSync(relocate(readlinkSync(join(from, path))), join(to, path));
  }
  const files = entries.filter(({ stats }) => stats.isFile());
  await forEachFile(files, async ({ path, stats, namesOrigin }) => {
    const [source, target] = [join(from, path), join(to, path)];
    if (namesOrigin) {
      const text = relocate(await readFile(source, 'latin1'));
      await writeFile(target, text, { encoding: 'latin1', mode: stats.mode });
    } else await copyFile(source, target, constants.COPYFILE_FICLONE);
    await utimes(target, stats.atimeMs / 1000, stats.mtimeMs / 1000);
  });
}

async function forEachFile(files: Entry[], work: (file: Entry) => Promise<void>): Promise<void> {
  for (const some of batches(files, FILES_AT_ONCE)) await Promise.all(some.map(work));
}
