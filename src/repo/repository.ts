import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { invalid, unavailable } from '../kernel/errors.ts';
import { readTextIfPresent, writeFileAtomically } from '../kernel/files.ts';
import { randomId } from '../kernel/ids.ts';
import { git, runGit, tryGit } from './git.ts';
import { assertRecentGit } from './git-version.ts';

export interface Repository {
  /** The top of the worktree in which Baton was started. */
  root: string;
  /** The git folder that all worktrees share. */
  commonDir: string;
  /** Baton's own folder in there: the database, caches and logs that belong to no branch. */
  stateDir: string;
  name: string;
}

export interface WorktreeEntry {
  path: string;
  branch: string | null;
}

export async function findRepository(start: string): Promise<Repository> {
  const advice = 'Run Baton inside one, or name it with --root PATH or BATON_ROOT.';
  if (!statSync(start, { throwIfNoEntry: false })?.isDirectory()) {
    throw invalid('NO_WORKSPACE', `${start} is not a folder of a git repository. ${advice}`);
  }
  const { exitCode, stdout, stderr } = await runGit(start, [
    'rev-parse',
    '--path-format=absolute',
    '--git-common-dir',
    '--show-toplevel',
  ]);
  const [common, top] = stdout.toString().split('\n');
  // A git that does not know an option prints it, in place of a path.
  if (exitCode === 0 && common && top && isAbsolute(common)) return repositoryAt(top, common);
  if (/not a git repository|must be run in a work tree/.test(stderr)) {
    throw invalid('NO_WORKSPACE', `${start} is not in a git repository's worktree. ${advice}`);
  }
  await assertRecentGit(start);
  throw unavailable('GIT_FAILED', `git cannot read the repository at ${start}: ${stderr}`);
}

function repositoryAt(top: string, common: string): Repository {
  const commonDir = realpathSync(common);
  const home = basename(commonDir).startsWith('.') ? dirname(commonDir) : commonDir;
  const name = basename(home).replace(/\.git$/, '');
  return { root: realpathSync(top), commonDir, stateDir: join(commonDir, 'baton'), name };
}

/** The top of the worktree around a folder, which must belong to this repository. */
export async function findWorktree(repository: Repository, folder: string): Promise<string> {
  if (folder === repository.root) return folder;
  const found = await findRepository(folder).catch(() => undefined);
  if (found?.commonDir === repository.commonDir) return found.root;
  throw invalid(
    'FOREIGN_WORKTREE',
    `worktree: ${folder} is not a worktree of ${repository.root}. See \`git worktree list\`.`,
    { field: 'worktree' },
  );
}

/** The checkouts that exist, the main one first. A bare repository has no main one. */
export async function listWorktrees(repository: Repository): Promise<WorktreeEntry[]> {
  // Without `-z`, which needs git 2.36.
  const output = await git(repository.root, ['worktree', 'list', '--porcelain']);
  const entries: WorktreeEntry[] = [];
  for (const record of output.split('\n\n')) {
    const lines = record.split('\n');
    const listed = lines[0]?.slice('worktree '.length);
    if (listed === undefined || lines.includes('bare') || !existsSync(listed)) continue;
    const branch = lines.find((line) => line.startsWith('branch '));
    entries.push({
      path: await checkoutAt(repository, realpathSync(listed)),
      branch: branch?.slice('branch refs/heads/'.length) ?? null,
    });
  }
  return entries;
}

/** The checkout that the user started with, wherever Baton was started. */
export async function mainCheckout(repository: Repository): Promise<string> {
  // The usual case needs no git process.
  if (join(repository.root, '.git') === repository.commonDir) return repository.root;
  return (await listWorktrees(repository))[0]?.path ?? repository.root;
}

/** For a submodule or a separate git folder, git lists that folder in place of the checkout. */
async function checkoutAt(repository: Repository, listed: string): Promise<string> {
  if (listed !== repository.commonDir) return listed;
  return (await tryGit(listed, ['rev-parse', '--show-toplevel'])) ?? repository.root;
}

export async function currentBranch(worktree: string): Promise<string | undefined> {
  const ref = await tryGit(worktree, ['symbolic-ref', '-q', 'HEAD']);
  return ref?.replace(/^refs\/heads\//, '');
}

/**
 * An id that all clones agree on: the first commit. It is remembered, so that rewriting history
 * does not cut a repository off from its queue.
 */
export async function repositoryId(repository: Repository, revision: string): Promise<string> {
  const memo = join(repository.stateDir, 'repository-id');
  const remembered = readTextIfPresent(memo)?.text.trim();
  if (remembered) return remembered;
  const roots = ['rev-list', '--max-parents=0', '--first-parent', revision, '--'];
  const firstCommit = await tryGit(repository.root, roots);
  const id = firstCommit ? `repo_${firstCommit.slice(0, 12)}` : randomId('repo');
  writeFileAtomically(memo, `${id}\n`);
  return id;
}
