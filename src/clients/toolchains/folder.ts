import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { parse as parseToml } from '@decimalturn/toml-patch';
import { parseJson, parseYaml } from '../../kernel/documents.ts';
import { invalid, messageOf } from '../../kernel/errors.ts';
import { readTextIfPresent } from '../../kernel/files.ts';
import { git, splitEntries } from '../../repo/git.ts';

interface Listing {
  root: string;
  tracked: string[];
  /** The tracked files, and those that `git add` would take. */
  files: Set<string>;
}

/** A folder of the repository as a new worktree will have it: without what git ignores. */
export class Folder {
  /** From the top of the repository, which is `.`. */
  readonly path: string;
  readonly #listing: Listing;

  private constructor(listing: Listing, path: string) {
    this.#listing = listing;
    this.path = path;
  }

  static async top(root: string): Promise<Folder> {
    const list = async (...flags: string[]) =>
      splitEntries(await git(root, ['ls-files', '-z', ...flags]));
    const [tracked, added] = await Promise.all([list(), list('--others', '--exclude-standard')]);
    return new Folder({ root, tracked, files: new Set([...tracked, ...added].sort()) }, '.');
  }

  folder(path: string): Folder {
    return new Folder(this.#listing, this.pathOf(path));
  }

  pathOf(name: string): string {
    return posix.join(this.path, name);
  }

  /** All files at any depth, from this folder. */
  files(): string[] {
    const prefix = this.path === '.' ? '' : `${this.path}/`;
    const inside = [...this.#listing.files].filter((path) => path.startsWith(prefix));
    return inside.map((path) => path.slice(prefix.length));
  }

  has(file: string): boolean {
    return this.#listing.files.has(this.pathOf(file));
  }

  /** Whether the user's checkout has it, even if git ignores it. */
  hasOnDisk(name: string): boolean {
    return existsSync(join(this.#listing.root, this.pathOf(name)));
  }

  tracks(name: string): boolean {
    const path = this.pathOf(name).replace(/\/$/, '');
    return this.#listing.tracked.some((file) => file === path || file.startsWith(`${path}/`));
  }

  /** Empty if there is no such file. */
  text(file: string): string {
    if (!this.has(file)) return '';
    return readTextIfPresent(join(this.#listing.root, this.pathOf(file)))?.text ?? '';
  }

  /** The data in a JSON, YAML or TOML file, or undefined if there is none. */
  async data(file: string): Promise<unknown> {
    const text = this.text(file);
    const name = this.pathOf(file);
    if (text.trim() === '') return undefined;
    if (file.endsWith('.json')) return parseJson(text, name);
    if (file.endsWith('.yaml')) return parseYaml(text, name);
    try {
      return parseToml(text);
    } catch (error) {
      throw invalid('SYNTAX_ERROR', `${name} is not valid TOML: ${messageOf(error).trim()}.`);
    }
  }
}
