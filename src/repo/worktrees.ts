import { accessSync, constants, existsSync, symlinkSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { invalid, refused } from '../kernel/errors.ts';
import { isInside, realPath, toPath, writeFileAtomically } from '../kernel/files.ts';
import { oneAtATime } from '../kernel/one-at-a-time.ts';
import type { Settings } from '../kernel/settings/index.ts';
import { tryGit } from './git.ts';
import {
  findLinkedWorktree,
  gitIn,
  type LinkedWorktree,
  ownGit,
  requireLinkedWorktree,
} from './own-git.ts';
import { listWorktrees, mainCheckout, type Repository } from './repository.ts';
import { checkOutSubmodules } from './submodules.ts';

/**
 * Beside the main checkout by default. Inside it, test runners would find every task's copy of the
 * tests, and a worktree that lacks a dependency would quietly use the main checkout's.
 */
export async function worktreeFolder(repository: Repository, settings: Settings): Promise<string> {
  const main = await mainCheckout(repository);
  const usual = isWritable(dirname(main)) ? `../${basename(main)}.baton` : '.baton';
  const folder = realPath(toPath(settings.runner.folder ?? usual, main));
  const flaw = await describeFolderProblem(repository, main, folder);
  if (flaw === undefined) return folder;
  throw invalid('INVALID_SETTINGS', `runner.folder: ${folder} ${flaw}. Name a folder of its own.`);
}

async function describeFolderProblem(repository: Repository, main: string, folder: string) {
  if (isInside(repository.commonDir, folder)) return 'is inside .git';
  if (isInside(folder, main)) return 'holds the repository';
  const listing = ['--literal-pathspecs', 'ls-files', '--', folder];
  const isTracked = isInside(main, folder) && (await tryGit(main, listing));
  return isTracked ? "holds some of the project's files" : undefined;
}

function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

export async function findCheckoutOf(repository: Repository, branch: string) {
  return (await listWorktrees(repository)).find((worktree) => worktree.branch === branch)?.path;
}

/** Moving a branch under its checkout would make that checkout look as if it undid the work. */
export async function assertNotCheckedOut(repository: Repository, branch: string, or = '') {
  const path = await findCheckoutOf(repository, branch);
  if (path === undefined) return;
  throw refused(
    'BRANCH_CHECKED_OUT',
    `${branch} is checked out in ${path}, and Baton never moves a branch that is in use. ` +
      `Run \`git switch --detach\` there${or && `, or ${or}`}.`,
  );
}

/** Git reads the records of all worktrees when it changes one, and fails on one that is half made. */
export const changingWorktrees = oneAtATime();

export interface WorktreeStart {
  commit: string;
  /** Without one, the worktree is detached. */
  branch?: string;
}

/**
 * Makes a worktree with the commit's files and submodules. It runs none of the user's hooks. `fill`
 * may put the files and the index there in some quicker way, and returns whether it has.
 */
export async function addWorktree(
  repository: Repository,
  path: string,
  { commit, branch }: WorktreeStart,
  fill?: (worktree: LinkedWorktree) => Promise<boolean>,
): Promise<LinkedWorktree> {
  // Wherever the folder lies, this keeps it out of `git status`.
  const ignoreFile = join(dirname(path), '.gitignore');
  if (!existsSync(ignoreFile)) writeFileAtomically(ignoreFile, '*\n');
  const head = branch === undefined ? ['--detach'] : ['-B', branch];
  const add = () =>
    ownGit(repository.root, ['worktree', 'add', '-qf', '--no-checkout', ...head, path, commit]);
  // Try twice, because another process may be halfway through adding a worktree of its own.
  await changingWorktrees(() => add().catch(add));
  const worktree = requireLinkedWorktree(repository.commonDir, path);
  shareGitCryptKeys(repository, worktree);
  if (!(await fill?.(worktree))) await gitIn(worktree, ['reset', '--quiet', '--hard']);
  await checkOutSubmodules(repository, worktree);
  return worktree;
}

/** git-crypt looks for its keys in each worktree's own git folder. */
function shareGitCryptKeys({ root, commonDir }: Repository, { gitDir }: LinkedWorktree): void {
  const homes = [commonDir, findLinkedWorktree(commonDir, root)?.gitDir ?? commonDir];
  const keys = homes.map((home) => join(home, 'git-crypt')).find(existsSync);
  if (keys) symlinkSync(relative(gitDir, keys), join(gitDir, 'git-crypt'));
}
