import { unique } from '../kernel/collections.ts';
import { unavailable } from '../kernel/errors.ts';
import { digest } from '../kernel/ids.ts';
import { git, gitBytes } from './git.ts';
import { type FileVersion, MODES } from './patches.ts';

/** Well within every system's limit on a command line. */
const LONGEST_NAMES = 16_000;

/** A path with one character for each of its bytes, since a file's name need not be UTF-8. */
type RawPath = string;

type Folder = Map<RawPath, FileVersion>;

/** For each path, what it is to hold. Null removes the file. */
export type TreeEdits = ReadonlyMap<string, FileVersion | null>;

/**
 * The folders of a tree that lead to some paths. An index holds every file of a repository, so this
 * is how to change a few of them in a time that does not grow with the rest.
 */
export class TreeDraft {
  readonly #root: string;
  /** By path, with a trailing slash. The top is the empty text. */
  readonly #folders: Map<RawPath, Folder>;

  private constructor(root: string, folders: Map<RawPath, Folder>) {
    this.#root = root;
    this.#folders = folders;
  }

  /** `start` is a commit or a tree. Null is the empty tree. */
  static async open(root: string, start: string | null, paths: string[]): Promise<TreeDraft> {
    const names = unique(['', ...paths.flatMap(foldersAbove)]);
    const folders = new Map(names.map((name): [RawPath, Folder] => [toRaw(name), new Map()]));
    if (start === null) return new TreeDraft(root, folders);
    const listing = ['--literal-pathspecs', 'ls-tree', '--full-tree', '-t', '-z'];
    // On macOS, git recomposes the accents in its arguments, and could then miss a folder.
    const canName = names.join().length < LONGEST_NAMES && /^[ -~]*$/.test(names.join());
    const choice = canName ? [start, '--', ...names.map((name) => name || '.')] : ['-r', start];
    const entries = (await gitBytes(root, [...listing, ...choice])).toString('latin1');
    for (const entry of entries.split('\0').filter(Boolean)) {
      const [mode = '', , object = ''] = entry.slice(0, entry.indexOf('\t')).split(' ');
      const [folder, name] = split(entry.slice(entry.indexOf('\t') + 1));
      folders.get(folder)?.set(name, { mode, object });
    }
    return new TreeDraft(root, folders);
  }

  /** What a path in one of the folders holds, unless that is a folder. */
  fileAt(path: string): FileVersion | undefined {
    const [folder, name] = split(toRaw(path));
    const entry = this.#folders.get(folder)?.get(name);
    return entry?.mode === MODES.folder ? undefined : entry;
  }

  /** Returns the tree with these edits. A file replaces a folder in its way, and a folder a file. */
  async write(edits: TreeEdits): Promise<string> {
    const texts: string[] = [];
    const ids: string[] = [];
    const written = new Set<RawPath>();
    for (const [path, version] of edits) {
      const [folder, name] = split(toRaw(path));
      if (version) {
        this.#folders.get(folder)?.set(name, version);
        written.add(folder + name);
      } else if (this.fileAt(path)) this.#folders.get(folder)?.delete(name);
    }
    for (const [path, entries] of [...this.#folders].sort(([a], [b]) => b.length - a.length)) {
      if (path === '') continue;
      const [above, name] = split(path.slice(0, -1));
      const parent = this.#folders.get(above);
      if (written.has(above + name)) continue;
      if (entries.size > 0) {
        const object = idOf(entries);
        parent?.set(name, { mode: MODES.folder, object });
        ids.push(object);
        texts.push(listingOf(entries));
      } else if (parent?.get(name)?.mode === MODES.folder) parent.delete(name);
    }
    texts.push(listingOf(this.#folders.get('') ?? new Map()));
    const input = Buffer.from(texts.map((text) => `${text}\0`).join(''), 'latin1');
    // A partial clone lacks the files that it has never checked out.
    const output = await git(this.#root, ['mktree', '-z', '--batch', '--missing'], { input });
    const trees = output.split('\n');
    if (ids.some((id, index) => id !== trees[index])) {
      throw unavailable(
        'GIT_FAILED',
        `git mktree gave a folder an unexpected id in ${this.#root}.`,
      );
    }
    return trees.at(-1) ?? '';
  }
}

/** For `a/b/c`, these are `a/` and `a/b/`. */
export function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1));
}

function toRaw(path: string): RawPath {
  return Buffer.from(path).toString('latin1');
}

function split(path: RawPath): [folder: RawPath, name: RawPath] {
  const end = path.lastIndexOf('/') + 1;
  return [path.slice(0, end), path.slice(end)];
}

function listingOf(entries: Folder): string {
  const types: Record<string, string> = { [MODES.folder]: 'tree', [MODES.repository]: 'commit' };
  const lines = [...entries].map(
    ([name, { mode, object }]) => `${mode} ${types[mode] ?? 'blob'} ${object}\t${name}\0`,
  );
  return lines.join('');
}

/** The id that git will give the folder, which lets one process write it and the folders above it. */
function idOf(entries: Folder): string {
  const keyed = [...entries].map(([name, { mode, object }]) => ({
    key: mode === MODES.folder ? `${name}/` : name,
    bytes: `${mode.replace(/^0/, '')} ${name}\0${Buffer.from(object, 'hex').toString('latin1')}`,
    isSha1: object.length === 40,
  }));
  keyed.sort((a, b) => (a.key < b.key ? -1 : 1));
  const content = keyed.map(({ bytes }) => bytes).join('');
  const stored = Buffer.from(`tree ${content.length}\0${content}`, 'latin1');
  return digest(keyed[0]?.isSha1 ? 'sha1' : 'sha256', stored);
}
