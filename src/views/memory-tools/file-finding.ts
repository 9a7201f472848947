import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { runInNewContext } from 'node:vm';
import { SECOND } from '../../kernel/clock.ts';
import { unique } from '../../kernel/collections.ts';
import { invalidArgument, messageOf } from '../../kernel/errors.ts';
import { scopeMatcher } from '../../kernel/globs.ts';
import type { ConfinedPath } from '../../repo/confine.ts';
import { git, splitEntries, tryGit } from '../../repo/git.ts';

/** The files below a folder that git does not ignore, from the folder. With `text`, those that hold it. */
async function filesBelow({ absolute }: ConfinedPath, text?: string): Promise<string[]> {
  const listing =
    text === undefined
      ? await git(absolute, ['ls-files', '-z', '--cached', '--others', '--exclude-standard'])
      : await tryGit(absolute, [
          'grep',
          '-z',
          '-l',
          '-I',
          '-i',
          '-F',
          '--untracked',
          '--no-full-name',
          '-e',
          text,
        ]);
  return unique(splitEntries(listing ?? ''))
    .filter((path) => existsSync(join(absolute, path)))
    .sort();
}

function fromTop({ relative }: ConfinedPath, path: string): string {
  return relative ? `${relative}/${path}` : path;
}

/** Every path down to a depth, from the top of the worktree. A folder's ends in a slash. */
export async function treeOf(folder: ConfinedPath, depth: number): Promise<string[]> {
  const paths = (await filesBelow(folder)).flatMap((file) => {
    const steps = file.split(/(?<=\/)/).slice(0, depth);
    return steps.map((_step, index) => steps.slice(0, index + 1).join(''));
  });
  return unique(paths).map((path) => fromTop(folder, path));
}

export interface FileQuery {
  pattern?: string | undefined;
  include?: string | undefined;
  regex?: string | undefined;
  query?: string | undefined;
}

/** The files that meet every part of the query. A glob with no slash is tried on names too. */
export async function findFiles(
  folder: ConfinedPath,
  { pattern, include, regex, query }: FileQuery,
) {
  if ((pattern ?? include ?? regex ?? query) === undefined) {
    throw invalidArgument('pattern', 'is required for the action search, or else query.');
  }
  const globs = [pattern, include].map((glob) => scopeMatcher([glob ?? '**']));
  const formsOf = (path: string) => [path, basename(path), fromTop(folder, path)];
  const paths = (await filesBelow(folder, query))
    .filter((path) => globs.every((isMatch) => formsOf(path).some((form) => isMatch(form))))
    .map((path) => fromTop(folder, path));
  return regex === undefined ? paths : matching(paths, regex);
}

/** An agent's expression may backtrack without end, and only a script can be given a time limit. */
function matching(paths: string[], regex: string): string[] {
  try {
    const values = { paths, expression: new RegExp(regex, 'i') };
    return runInNewContext('paths.filter((path) => expression.test(path))', values, {
      timeout: SECOND,
    });
  } catch (error) {
    throw invalidArgument('regex', `cannot be used: ${messageOf(error)}. Try pattern, a glob.`);
  }
}
