import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { LIMITS } from '../kernel/limits.ts';
import { credentialsIn, isSecretFileName } from '../kernel/secrets.ts';
import { git, splitEntries, tryGit } from './git.ts';
import {
  type Comparison,
  type FileChange,
  listChanges,
  MODES,
  pathsWithAttribute,
  readPatch,
  sizesOf,
} from './patches.ts';
import { Answers } from './remembered.ts';

/** A part of a change that must not land, or that a commit cannot hold. */
export interface Obstacle {
  kind:
    | 'repository'
    | 'submodule'
    | 'link'
    | 'huge'
    | 'name'
    | 'credential'
    | 'credentials_file'
    | 'conflict'
    | 'stash'
    | 'series';
  /** A path, or the name of the stash or the unfinished git command. */
  part: string;
  /** It is in a commit, so that it would land with the history even if the file were mended. */
  isInHistory?: boolean;
}

/** The commits from `base` to `commit`. */
export interface Range {
  base: string | null;
  commit: string;
}

/** Everything in a range of commits that keeps it from landing. */
export async function inspectRange(folder: string, range: Range): Promise<Obstacle[]> {
  const comparison = { from: range.base, to: range.commit };
  const [changes, inHistory] = await Promise.all([
    listChanges(folder, comparison),
    inspectHistory(folder, range),
  ]);
  const isReadable = !inHistory.some(({ kind }) => kind === 'huge');
  return [
    ...inHistory,
    ...(await outwardLinks(folder, changes)),
    ...(await danglingRepositories(folder, range.commit, changes)),
    ...(isReadable ? await conflictMarkers(folder, comparison) : []),
  ];
}

/** What a later commit cannot take back: once it is pushed, a credential or a huge file is out. */
export async function inspectHistory(folder: string, { base, commit }: Range): Promise<Obstacle[]> {
  const listing = await git(folder, ['rev-list', commit, ...(base ? [`^${base}`] : []), '--']);
  if (listing === '') return [];
  const comparison = { commits: listing.split('\n') };
  const changes = await listChanges(folder, comparison);
  const huge = await hugeFiles(folder, changes);
  const found = [
    ...huge,
    ...(await credentialsFiles(folder, changes)),
    ...(huge.length === 0 ? await addedCredentials(folder, comparison.commits, base) : []),
  ];
  return found.map((obstacle) => ({ ...obstacle, isInHistory: true }));
}

function obstacles(kind: Obstacle['kind'], parts: Iterable<string>): Obstacle[] {
  return [...new Set(parts)].map((part) => ({ kind, part }));
}

async function hugeFiles(folder: string, changes: FileChange[]): Promise<Obstacle[]> {
  const objects = changes.flatMap(({ before, after }) => [before.object, after.object]);
  const sizes = await sizesOf(folder, objects);
  const isHuge = (object: string) => (sizes.get(object) ?? 0) > LIMITS.committedBytes;
  const grown = changes.filter(
    ({ before, after }) => isHuge(after.object) && !isHuge(before.object),
  );
  return obstacles(
    'huge',
    grown.map(({ path }) => path),
  );
}

async function credentialsFiles(folder: string, changes: FileChange[]): Promise<Obstacle[]> {
  const removed = changes.filter(({ after }) => after.mode === MODES.absent);
  const added = changes.filter(
    ({ path, before, after }) =>
      before.mode === MODES.absent && after.mode.startsWith('100') && isSecretFileName(path),
  );
  const everAdded = new Set(
    changes.filter(({ before }) => before.mode === MODES.absent).map(({ path }) => path),
  );
  const isMoved = ({ after }: FileChange) =>
    removed.some(({ path, before }) => before.object === after.object && !everAdded.has(path));
  const paths = added.filter((change) => !isMoved(change)).map(({ path }) => path);
  const filters = await pathsWithAttribute(folder, 'filter', paths);
  const isEncrypted = (path: string) => (filters.get(path) ?? 'lfs') !== 'lfs';
  return obstacles(
    'credentials_file',
    paths.filter((path) => !isEncrypted(path)),
  );
}

/** Gets each added line without its signs, and the added line right before it, if there is one. */
async function readAddedLines(
  folder: string,
  comparison: Comparison,
  options: string[],
  visit: (path: string, line: string, previous: string) => void,
): Promise<void> {
  let previous = '';
  await readPatch(folder, {
    comparison,
    options: ['--unified=0', ...options],
    onLine(path, line, signs) {
      const added = line.startsWith('+'.repeat(signs)) ? line.slice(signs) : '';
      if (added) visit(path, added, previous);
      previous = added;
    },
  });
}

const credentialsFound = new Answers<readonly Obstacle[]>();

/** The same commit is searched when it is saved, and again when it is submitted. */
export function addedCredentials(folder: string, commits: string[], base: string | null) {
  return credentialsFound.ask(folder, commits.concat(base ?? []), [base ?? ''], () =>
    searchForCredentials(folder, { commits }, base),
  );
}

/** A key that the base has anywhere is not added by moving it, or by editing the rest of its line. */
async function searchForCredentials(folder: string, comparison: Comparison, base: string | null) {
  const pathsByKey = new Map<string, Set<string>>();
  // With `--text`, an attribute that hides a lock file's diff does not hide its tokens.
  await readAddedLines(folder, comparison, ['--text'], (path, line, previous) => {
    for (const key of credentialsIn(line, previous)) {
      pathsByKey.set(key, (pathsByKey.get(key) ?? new Set()).add(path));
    }
  });
  if (pathsByKey.size === 0) return [];
  const search = ['grep', '--no-color', '--no-line-number', '--no-column', '-ahoF', '-f', '-'];
  const input = [...pathsByKey.keys()].join('\n');
  const known = new Set(
    (base && (await tryGit(folder, [...search, base, '--'], { input })))?.split('\n'),
  );
  const fresh = [...pathsByKey].flatMap(([key, paths]) => (known.has(key) ? [] : [...paths]));
  return obstacles('credential', fresh);
}

const CONFLICT_MARKER = /^(<{7}|>{7}) \S/;

/** A file that is meant to hold markers says so in the way that git itself asks for. */
async function conflictMarkers(folder: string, comparison: Comparison): Promise<Obstacle[]> {
  const marked = new Set<string>();
  await readAddedLines(folder, comparison, [], (path, line) => {
    if (CONFLICT_MARKER.test(line)) marked.add(path);
  });
  const exempt = await pathsWithAttribute(folder, 'conflict-marker-size', [...marked]);
  return obstacles(
    'conflict',
    [...marked].filter((path) => (exempt.get(path) ?? '7') === '7'),
  );
}

async function outwardLinks(folder: string, changes: FileChange[]): Promise<Obstacle[]> {
  const outward: string[] = [];
  for (const { path, after } of changes.filter(({ after }) => after.mode === MODES.link)) {
    const target = await git(folder, ['cat-file', 'blob', after.object]);
    const [top] = posix.join(posix.dirname(path), target).split('/');
    if (posix.isAbsolute(target) || top === '..' || top === '.git') outward.push(path);
  }
  return obstacles('link', outward);
}

/** A commit holds only a pointer to another repository's commit, which a clone must be able to get. */
async function danglingRepositories(folder: string, commit: string, changes: FileChange[]) {
  const pointers = changes.filter(({ after }) => after.mode === MODES.repository);
  if (pointers.length === 0) return [];
  const submodules = await submodulePaths(folder, ['--blob', `${commit}:.gitmodules`]);
  const found: Obstacle[] = [];
  for (const { path, after } of pointers) {
    if (!submodules.includes(path)) found.push({ kind: 'repository', part: path });
    else if (await isUnpushed(join(folder, path), after.object)) {
      found.push({ kind: 'submodule', part: path });
    }
  }
  return found;
}

/** `source` is how `git config` finds the `.gitmodules` to read. */
export async function submodulePaths(folder: string, source: string[]): Promise<string[]> {
  const query = ['config', '-z', ...source, '--get-regexp', '^submodule\\..*\\.path$'];
  const entries = splitEntries((await tryGit(folder, query)) ?? '');
  return entries.map((entry) => entry.slice(entry.indexOf('\n') + 1));
}

async function isUnpushed(submodule: string, commit: string): Promise<boolean> {
  if (!existsSync(join(submodule, '.git'))) return false;
  return Boolean(
    await tryGit(submodule, ['rev-list', '-1', commit, '--not', '--remotes', '--tags', '--']),
  );
}
