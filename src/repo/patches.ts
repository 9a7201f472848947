import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { unavailable } from '../kernel/errors.ts';
import { head } from '../kernel/text.ts';
import { childEnvironment, git } from './git.ts';
import { askAbout } from './remembered.ts';

/** The rest of a longer line is dropped, so that no file's size decides how much memory is used. */
const LONGEST_LINE = 1_000_000;

export const MODES = {
  absent: '000000',
  folder: '040000',
  link: '120000',
  repository: '160000',
} as const;

export interface FileVersion {
  mode: string;
  object: string;
}

export interface FileChange {
  path: string;
  before: FileVersion;
  after: FileVersion;
}

/** Two commits or trees to compare, or commits to compare each with its parents. */
export type Comparison = { from: string | null; to: string } | { commits: string[] };

async function diffTree(folder: string, comparison: Comparison, options: string[]) {
  // Unlike `git diff`, this runs no diff driver that the repository's attributes name.
  const command = ['diff-tree', '-r', '--no-renames', '--ignore-submodules=none', ...options];
  if ('commits' in comparison) {
    const input = comparison.commits.map((commit) => `${commit}\n`).join('');
    return {
      args: [...command, '--stdin', '--root', '-c', '--no-commit-id'],
      input,
      revisions: comparison.commits,
    };
  }
  const from = comparison.from ?? (await git(folder, ['mktree'], { input: '' }));
  return {
    args: [...command, from, comparison.to, '--'],
    input: '',
    revisions: [from, comparison.to],
  };
}

/** A rename is a removal and an addition. A merge changes only what differs from all its parents. */
export async function listChanges(folder: string, comparison: Comparison): Promise<FileChange[]> {
  const { args, input, revisions } = await diffTree(folder, comparison, ['--raw', '-z']);
  const listing = await askAbout(revisions, folder, args, { input });
  const entries = listing.matchAll(/(:+)([^\0]+)\0([^\0]+)\0/g);
  return [...entries].map(([, colons = '', header = '', path = '']) => {
    // There is a colon for each parent. The modes come first, then the objects, the result's last.
    const fields = header.split(' ');
    const version = (index: number) => ({
      mode: fields[index] ?? '',
      object: fields[index + colons.length + 1] ?? '',
    });
    return { path, before: version(0), after: version(colons.length) };
  });
}

/** The sizes of those objects that this repository has, in bytes. */
export async function sizesOf(folder: string, objects: string[]): Promise<Map<string, number>> {
  if (objects.length === 0) return new Map();
  const query = ['cat-file', '--batch-check=%(objectname) %(objectsize)'];
  const listing = await git(folder, query, { input: `${objects.join('\n')}\n` });
  const found = [...listing.matchAll(/^(\w+) (\d+)$/gm)];
  return new Map(found.map(([, object = '', size]) => [object, Number(size)]));
}

export interface PatchRequest {
  comparison: Comparison;
  /** For `git diff-tree`. */
  options?: string[];
  /** A file of more bytes is treated as binary, which spares git from loading it. */
  largestFile?: number;
  /** Gets each line of each hunk, and the number of columns that its signs take. */
  onLine(path: string, line: string, signs: number): void;
}

/** Reads a patch of any size, a line at a time. */
export async function readPatch(folder: string, request: PatchRequest): Promise<void> {
  const { comparison, options = [], largestFile = '512m', onLine } = request;
  const settings = ['-c', 'core.quotePath=false', '-c', `core.bigFileThreshold=${largestFile}`];
  const { args, input } = await diffTree(folder, comparison, ['-p', '--no-prefix', ...options]);
  let path = '';
  let signs = 0;
  await eachLine(folder, [...settings, ...args], input, (line) => {
    if (line.startsWith('diff --')) {
      path = pathIn(line);
      signs = 0;
    } else if (line.startsWith('@@')) signs = line.indexOf(' ') - 1;
    if (signs > 0) onLine(path, line, signs);
  });
}

const ESCAPES: Record<string, string> = {
  a: '\x07',
  b: '\b',
  t: '\t',
  n: '\n',
  v: '\v',
  f: '\f',
  r: '\r',
};

function pathIn(header: string): string {
  const names = header.replace(/^diff --\w+ /, '');
  // With no prefixes and no renames, an ordinary header has the same name twice.
  const name = header.startsWith('diff --git') ? names.slice(0, names.length / 2) : names;
  if (!name.startsWith('"')) return name;
  return name
    .slice(1, -1)
    .replace(/\\([0-7]{3}|.)/g, (_escape, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
}

/** Only a line feed ends a line of a patch; a file's own text may hold other line separators. */
async function eachLine(
  folder: string,
  args: string[],
  input: string,
  visit: (line: string) => void,
) {
  const child = spawn('git', args, { cwd: folder, env: childEnvironment({ LC_ALL: 'C' }) });
  let unfinished = '';
  let complaint = '';
  child.stdout.setEncoding('utf8').on('data', (chunk: string) => {
    const [first = '', ...others] = chunk.split('\n');
    if (unfinished.length < LONGEST_LINE) unfinished += first;
    for (const next of others) {
      visit(unfinished);
      unfinished = next;
    }
  });
  child.stderr.on('data', (chunk) => {
    complaint = head(`${complaint}${chunk}`, 2000);
  });
  child.stdin.on('error', () => {}).end(input);
  const [exitCode] = await once(child, 'close');
  if (exitCode !== 0)
    throw unavailable('GIT_FAILED', `git diff-tree failed in ${folder}: ${complaint}`);
}

/** Those of the paths to which `.gitattributes` gives this attribute a value, with that value. */
export async function pathsWithAttribute(folder: string, attribute: string, paths: string[]) {
  const found = new Map<string, string>();
  if (paths.length === 0) return found;
  const input = paths.join('\0');
  const listing = await git(folder, ['check-attr', '-z', '--stdin', attribute], { input });
  for (const [, path = '', value = ''] of listing.matchAll(/([^\0]+)\0[^\0]+\0([^\0]*)\0/g)) {
    if (!['unspecified', 'unset', 'set'].includes(value)) found.set(path, value);
  }
  return found;
}
