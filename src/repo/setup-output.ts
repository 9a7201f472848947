import { lstatSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join, posix } from 'node:path';
import { splitEntries } from './git.ts';
import { gitIn, type LinkedWorktree } from './own-git.ts';

/** Commands that only install what manifests and lock files name, with nothing but flags after them. */
const INSTALL =
  /^(?:npm (?:ci|install)|(?:pnpm|yarn|bun) install|yarn|go mod download|cargo fetch)(?: --?[\w=-]+)*$/;

const INSTALL_INPUT =
  /(?:^|\/)(?:package\.json|[^/]*[.-]lock[^/]*|npm-shrinkwrap\.json|\.(?:npm|yarn|pnpm)[^/]*|pnpm-workspace\.yaml|bunfig\.toml|go\.(?:mod|sum|work)|Cargo\.toml|binding\.gyp|[^/]*\.(?:patch|tgz))(?:$|\/)/;

/** With any of these in a manifest, an install builds or copies the project's own code. */
const READS_SOURCES =
  /"(?:(?:pre|post)?(?:install|prepare)|prepublish|injected)"\s*:|"(?:file|portal|exec):/;

/**
 * What a set-up made in a checkout, file by file, so that it need not run again. Its output stands
 * only while it is untouched, and while nothing that the command could have read has changed.
 */
export class SetupOutput {
  /** The untracked files and folders at the top of what was made. */
  readonly roots: string[];
  readonly #worktree: LinkedWorktree;
  readonly #command: string;
  readonly #tree: string;
  readonly #stamps = new Map<string, string>();

  private constructor(worktree: LinkedWorktree, command: string, tree: string, roots: string[]) {
    this.#worktree = worktree;
    this.#command = command;
    this.#tree = tree;
    this.roots = roots;
    for (const [path, stamp] of this.#walk(roots)) this.#stamps.set(path, stamp);
  }

  /** Call this straight after the set-up, in a checkout that held only its commit before. */
  static async record(
    worktree: LinkedWorktree,
    command: string,
    isCache: (path: string) => boolean,
  ) {
    const tree = await gitIn(worktree, ['rev-parse', 'HEAD^{tree}']);
    const untracked = splitEntries(
      await gitIn(worktree, ['ls-files', '-z', '--others', '--directory']),
    );
    const roots = untracked.map((path) => path.replace(/\/$/, '')).filter((path) => !isCache(path));
    return new SetupOutput(worktree, command, tree, roots);
  }

  /** Whether the command would make the same again in the commit that is now checked out. */
  async suits(command: string | undefined): Promise<boolean> {
    if (command !== this.#command) return false;
    const difference = ['diff-tree', '-r', '--name-only', '--no-renames', '-z', this.#tree, 'HEAD'];
    const changed = splitEntries(await gitIn(this.#worktree, difference));
    if (changed.length === 0) return true;
    if (!command.split('&&').every((step) => INSTALL.test(step.trim()))) return false;
    const isInOutput = (path: string) =>
      this.roots.some((root) => `${path}/`.startsWith(`${root}/`));
    if (changed.some((path) => INSTALL_INPUT.test(path) || isInOutput(path))) return false;
    const manifests = await gitIn(this.#worktree, [
      'ls-files',
      '-z',
      '--',
      ':(glob)**/package.json',
    ]);
    const read = (path: string) => readFileSync(join(this.#worktree.path, path), 'utf8');
    return !splitEntries(manifests).some((path) => READS_SOURCES.test(read(path)));
  }

  /** Removes what has been added to it since. False if any of it was changed or removed. */
  restore(): boolean {
    let found = 0;
    for (const [path, stamp] of this.#walk(this.roots)) {
      const recorded = this.#stamps.get(path);
      if (recorded === undefined) {
        rmSync(join(this.#worktree.path, path), { recursive: true, force: true });
      } else if (recorded === stamp) found += 1;
      else return false;
    }
    return found === this.#stamps.size;
  }

  /** Links are not followed, and a folder that the caller has removed is not entered. */
  *#walk(paths: string[]): Generator<[path: string, stamp: string]> {
    for (const path of paths) {
      const file = join(this.#worktree.path, path);
      const stats = lstatSync(file, { throwIfNoEntry: false });
      if (!stats) continue;
      const { ino, size, mode, mtimeMs } = stats;
      yield [path, stats.isDirectory() ? 'folder' : [ino, size, mode, mtimeMs].join()];
      if (stats.isDirectory() && this.#stamps.has(path)) {
        yield* this.#walk(readdirSync(file).map((name) => posix.join(path, name)));
      }
    }
  }
}
