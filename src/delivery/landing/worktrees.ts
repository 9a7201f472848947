import { accessSync, constants, existsSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Context } from '../../engine/context.ts';
import { invalid } from '../../kernel/errors.ts';
import { isInside, realPath, toPath, writeFileAtomically } from '../../kernel/files.ts';
import { tryGit } from '../../repo/git.ts';
import { listWorktrees, type Repository } from '../../repo/repository.ts';
import { ownGit } from './merging.ts';
import { oneAtATime } from './one-at-a-time.ts';

/**
 * Beside the main checkout by default. Inside it, test runners would find every task's copy of the
 * tests, and a worktree that lacks a dependency would quietly use the main checkout's.
 */
export async function worktreeFolder(ctx: Context): Promise<string> {
  const { repository } = ctx;
  const main = (await listWorktrees(repository))[0]?.path ?? repository.root;
  const usual = isWritable(dirname(main)) ? `../${basename(main)}.baton` : '.baton';
  const folder = realPath(toPath((await ctx.settings()).runner.folder ?? usual, main));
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

/** Git reads the records of all worktrees when it changes one, and fails on one that is half made. */
const inLine = oneAtATime();

export function addWorktree(
  repository: Repository,
  path: string,
  { commit, branch }: { commit: string; branch?: string },
): Promise<void> {
  // Wherever the folder lies, this keeps it out of `git status`.
  const ignoreFile = join(dirname(path), '.gitignore');
  if (!existsSync(ignoreFile)) writeFileAtomically(ignoreFile, '*\n');
  const head = branch === undefined ? ['--detach'] : ['-B', branch];
  const add = () => ownGit(repository.root, ['worktree', 'add', '-qf', ...head, path, commit]);
  // Try twice, because another process may be halfway through adding a worktree of its own.
  return inLine(async () => void (await add().catch(add)));
}

/** Removes a worktree with whatever is in it, even one that a crash left half made. */
export function removeWorktree(repository: Repository, path: string): Promise<void> {
  return inLine(async () => {
    await tryGit(repository.root, ['worktree', 'remove', '--force', '--force', path]);
    rmSync(path, { recursive: true, force: true });
  });
}
