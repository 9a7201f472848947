import { cpSync, existsSync, lstatSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import * as z from 'zod';
import { refused } from '../kernel/errors.ts';
import { readTextIfPresent, writeFileAtomically } from '../kernel/files.ts';
import { randomId } from '../kernel/ids.ts';
import { falseEditsInStatus } from './false-edits.ts';
import { git, splitEntries, tryGit } from './git.ts';
import { resetOfIndexOnly } from './git-version.ts';
import { findLinkedWorktree, gitIn, type LinkedWorktree } from './own-git.ts';
import { mainCheckout, type Repository } from './repository.ts';
import { changingWorktrees } from './worktrees.ts';

/** Every ref, but not the `HEAD` of any worktree, which goes when the worktree does. */
const ANY_REF = ['--branches', '--tags', '--remotes', '--glob=refs/baton'];

const UNREADABLE = 'cannot be read by git';

export interface RemovalOptions {
  /** An index of the worktree that only Baton has written. It spares reading the unchanged files. */
  index?: string;
  /** May move files away, once it is known that they can go. If it fails, they are deleted. */
  salvage?(): void;
}

/**
 * The one way to delete a worktree. It goes only if it is a throwaway on record, or if every file in
 * it is ignored or is in a commit that a ref keeps. Otherwise nothing is touched, and the result
 * says what would be lost.
 */
export async function removeWorktree(
  repository: Repository,
  path: string,
  { index, salvage }: RemovalOptions = {},
): Promise<string | null> {
  const isThrowaway = readThrowaway(repository, basename(path))?.path === path;
  const loss = isThrowaway ? null : await describeLoss(repository, path, index);
  if (loss !== null) return loss;
  await Promise.resolve()
    .then(salvage)
    .catch(() => {});
  await rm(path, { recursive: true, force: true, maxRetries: 3 });
  await unregister(repository, path);
  if (isThrowaway) rmSync(recordOf(repository, basename(path)), { force: true });
  return null;
}

/** Frees a path for a new worktree. What may not be deleted is moved, and its new path returned. */
export async function vacate(repository: Repository, path: string): Promise<string | undefined> {
  if ((await removeWorktree(repository, path)) === null) return undefined;
  const aside = `${path}.${randomId('kept')}`;
  renameSync(path, aside);
  await unregister(repository, path);
  // The link would make git take the folder for the worktree that is made in its place.
  const link = join(aside, '.git');
  if (lstatSync(link, { throwIfNoEntry: false })?.isFile()) rmSync(link);
  return aside;
}

/** Not `git worktree prune`, which would also drop the user's worktrees on unmounted disks. */
function unregister({ commonDir }: Repository, path: string): Promise<void> {
  return changingWorktrees(async () => {
    const worktree = findLinkedWorktree(commonDir, path);
    if (worktree) await rm(worktree.gitDir, { recursive: true, force: true });
  });
}

/** What deleting the folder would lose, worded to follow its name. Null if nothing. */
export async function describeLoss(
  repository: Repository,
  path: string,
  ownIndex?: string,
): Promise<string | null> {
  if (!existsSync(path) || readdirSync(path).length === 0) return null;
  const worktree = findLinkedWorktree(repository.commonDir, path);
  if (!worktree) return 'is not a worktree of this repository';
  if (lstatSync(join(path, '.git'), { throwIfNoEntry: false })?.isDirectory()) {
    return 'has become a repository of its own';
  }
  const [files, commits] = await Promise.all([
    describeFileLoss(worktree, await mainCheckout(repository), ownIndex),
    describeCommitLoss(worktree),
  ]);
  return files ?? commits;
}

async function describeCommitLoss(worktree: LinkedWorktree) {
  try {
    const unkept = await gitIn(worktree, ['rev-list', '-1', 'HEAD', '--not', ...ANY_REF, '--']);
    return unkept === '' ? null : 'has commits that are on no branch';
  } catch {
    return UNREADABLE;
  }
}

/** `original` is the same folder in the user's checkout. */
async function describeFileLoss(worktree: LinkedWorktree, original: string, ownIndex?: string) {
  // Not the worktree's index, in which git may have been told to overlook a file.
  const index = join(worktree.gitDir, randomId('index'));
  const inspect = (...args: string[]) => gitIn(worktree, args, { env: { GIT_INDEX_FILE: index } });
  try {
    if (ownIndex) {
      cpSync(ownIndex, index, { preserveTimestamps: true });
      await inspect(...(await resetOfIndexOnly(original)), 'HEAD', '--', '.');
    } else await inspect('read-tree', 'HEAD');
    const status = ['status', '--porcelain=v2', '-z', '-unormal', '--ignore-submodules=dirty'];
    const [changes, folders] = await Promise.all([
      inspect(...status),
      inspect('ls-tree', '-r', '-d', '-z', 'HEAD'),
    ]);
    if (await hasUncommittedFiles(worktree, changes)) return 'has uncommitted files';
    for (const entry of splitEntries(folders)) {
      const folder = /^160000 \w+ \w+\t(.*)$/s.exec(entry)?.[1];
      if (folder && !(await isKeptElsewhere(join(worktree.path, folder), join(original, folder)))) {
        return `has work in the repository ${folder} that is nowhere else`;
      }
    }
    return null;
  } catch {
    return UNREADABLE;
  } finally {
    rmSync(index, { force: true });
  }
}

/** Neither a file that was deleted nor one that has its committed bytes holds anything to lose. */
async function hasUncommittedFiles({ path }: LinkedWorktree, status: string): Promise<boolean> {
  const present = splitEntries(status).filter((entry) => !/^(#|1 \.D) /.test(entry));
  if (present.some((entry) => !entry.startsWith('1 .M '))) return true;
  return (await falseEditsInStatus(path, present)).size < present.length;
}

/** A commit holds only a pointer to a nested repository, so its files must be safe by themselves. */
async function isKeptElsewhere(path: string, original: string): Promise<boolean> {
  if (!existsSync(join(path, '.git'))) return !existsSync(path) || readdirSync(path).length === 0;
  const nested = { path, gitDir: await git(path, ['rev-parse', '--absolute-git-dir']) };
  if ((await describeFileLoss(nested, original)) !== null) return false;
  const unpushed = await gitIn(nested, ['rev-list', '--all', '--not', '--remotes', '--tags', '--']);
  if (unpushed === '') return true;
  if (!existsSync(join(original, '.git'))) return false;
  const inOriginal = ['rev-list', '--no-walk', '--stdin'];
  return (await tryGit(original, inOriginal, { input: `${unpushed}\n` })) !== undefined;
}

const throwaway = z.object({ path: z.string(), host: z.string(), pid: z.number() });

/** A checkout that holds nobody's work, and the process that is using it. */
export type Throwaway = z.output<typeof throwaway>;

/** Written before the folder exists, this is the proof that all that is ever in it is Baton's. */
export function recordThrowaway(repository: Repository, record: Throwaway): void {
  if (existsSync(record.path)) {
    throw refused('FOLDER_EXISTS', `${record.path} exists already. Run the command again.`);
  }
  writeFileAtomically(recordOf(repository, basename(record.path)), JSON.stringify(record));
}

export function listThrowaways(repository: Repository): Throwaway[] {
  const folder = recordOf(repository, '.');
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.flatMap((name) =>
    name.startsWith('.') ? [] : (readThrowaway(repository, name) ?? []),
  );
}

function readThrowaway(repository: Repository, name: string): Throwaway | undefined {
  const text = readTextIfPresent(recordOf(repository, name))?.text;
  return text === undefined ? undefined : throwaway.safeParse(JSON.parse(text)).data;
}

function recordOf({ stateDir }: Repository, name: string): string {
  return join(stateDir, 'throwaways', name);
}
