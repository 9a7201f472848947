import { normaliseText } from '../kernel/decode.ts';
import { LIMITS } from '../kernel/limits.ts';
import { git, runGit } from './git.ts';
import type { FileVersion } from './patches.ts';
import { commitTree, type TreeChange, writeTree } from './snapshots.ts';

const MOST_BYTES = 32 * LIMITS.textBytes;

/**
 * The texts of blobs, each named by its id or as `commit:path`. What is missing, binary or too
 * large is left out.
 */
export async function readTexts(folder: string, names: string[]): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  const asked = names.filter((name) => !name.includes('\n'));
  if (asked.length === 0) return texts;
  const listing = await git(folder, ['cat-file', '--batch-check'], { input: lines(asked) });
  let room = MOST_BYTES;
  const blobs = listing.split('\n').flatMap((line, index) => {
    const [, id, bytes] = /^(\w+) blob (\d+)$/.exec(line) ?? [];
    const size = Number(bytes);
    if (id === undefined || size > Math.min(LIMITS.textBytes, room)) return [];
    room -= size;
    return { name: asked[index] ?? id, id, size };
  });
  if (blobs.length === 0) return texts;

  const input = lines(blobs.map(({ id }) => id));
  const { stdout } = await runGit(folder, ['cat-file', '--batch'], { input });
  let offset = 0;
  for (const { name, size } of blobs) {
    const start = stdout.indexOf('\n', offset) + 1;
    const content = stdout.subarray(start, start + size);
    if (!content.includes(0)) texts.set(name, normaliseText(content.toString()));
    offset = start + size + 1;
  }
  return texts;
}

/** The texts of those paths that the commit has, by path. */
export async function readFilesAt(folder: string, commit: string, paths: string[]) {
  const prefix = `${commit}:`;
  const texts = await readTexts(
    folder,
    paths.map((path) => prefix + path),
  );
  return new Map([...texts].map(([name, text]) => [name.slice(prefix.length), text]));
}

/** What a path is to hold: an object that git has, a text, or with null, nothing. */
export type Replacement = FileVersion | { mode?: string; text: string } | null;

export interface CommitDraft {
  /** The commit or tree to start from. Null is the empty tree. */
  start: string | null;
  files: ReadonlyMap<string, Replacement>;
}

/** A commit with no history, made with no checkout. The same files always give the same commit. */
export async function commitFiles(folder: string, draft: CommitDraft): Promise<string> {
  const tree = await writeFiles(folder, draft);
  return commitTree(folder, tree, { parents: [], message: 'A tree to run checks on\n', time: 0 });
}

/** Returns the tree. */
export async function writeFiles(folder: string, { start, files }: CommitDraft): Promise<string> {
  const changes: TreeChange[] = [];
  for (const [path, file] of files) {
    if (file === null) changes.push({ path, onDisk: 'deleted' });
    else {
      const object = 'text' in file ? await writeText(folder, path, file.text) : file.object;
      changes.push({ path, staged: { mode: file.mode ?? '100644', object } });
    }
  }
  return writeTree(folder, start, changes);
}

/** The path chooses the filters, such as git-crypt's, that the project has for such a file. */
function writeText(folder: string, path: string, text: string): Promise<string> {
  return git(folder, ['hash-object', '-w', '--stdin', `--path=${path}`], { input: text });
}

function lines(items: string[]): string {
  return items.map((item) => `${item}\n`).join('');
}
