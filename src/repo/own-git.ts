import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { refused } from '../kernel/errors.ts';
import { realPath } from '../kernel/files.ts';
import { BATON_IDENTITY, configVariables, type GitOptions, git } from './git.ts';

/** Nobody is there to answer a hook or a signing prompt, or to review a remembered resolution. */
const UNATTENDED = {
  'core.hooksPath': '/dev/null',
  'core.sparseCheckout': 'false',
  'commit.gpgSign': 'false',
  'merge.verifySignatures': 'false',
  'rerere.enabled': 'false',
  'maintenance.auto': 'false',
  'submodule.recurse': 'false',
};

/** Git has shortcuts that let an edited file pass for an unchanged one. An index also stands alone. */
const WATCHFUL = {
  'core.trustctime': 'true',
  'core.checkStat': 'default',
  'core.ignoreStat': 'false',
  'core.fsmonitor': '',
  'core.splitIndex': 'false',
};

/** Runs git as Baton on refs and objects. Whatever changes files or an index goes through `gitIn`. */
export function ownGit(folder: string, args: string[], options: GitOptions = {}): Promise<string> {
  const settings = configVariables({ ...UNATTENDED, ...WATCHFUL });
  const env = { ...BATON_IDENTITY, ...settings, ...options.env };
  return git(folder, args, { ...options, env });
}

/** A work tree with its git folder. The main checkout is never one of these. */
export interface LinkedWorktree {
  path: string;
  gitDir: string;
}

/**
 * The one way to run a git command that can destroy something. Git is told both folders: left to
 * search upward from a worktree that has lost its `.git`, it would find the user's checkout.
 */
export function gitIn(worktree: LinkedWorktree, args: string[], options: GitOptions = {}) {
  const { path, gitDir } = worktree;
  if (realPath(path) !== path) throw notAWorktree(path);
  const env = { ...options.env, GIT_DIR: gitDir, GIT_WORK_TREE: path };
  return ownGit(path, args, { ...options, env });
}

/** As `gitIn`, for a command that takes paths. With none it does nothing, where git would take all. */
export async function gitOnPaths(worktree: LinkedWorktree, args: string[], paths: string[]) {
  if (paths.length === 0) return;
  const command = ['--literal-pathspecs', ...args, '--pathspec-from-file=-', '--pathspec-file-nul'];
  await gitIn(worktree, command, { input: paths.join('\0') });
}

/** Read from the repository's own records, since whoever works in a folder can change its `.git`. */
export function linkedWorktrees(commonDir: string): LinkedWorktree[] {
  const records = join(commonDir, 'worktrees');
  return (existsSync(records) ? readdirSync(records) : []).flatMap((name) => {
    const gitDir = join(records, name);
    try {
      const link = readFileSync(join(gitDir, 'gitdir'), 'utf8').replace(/\n$/, '');
      return [{ path: dirname(resolve(gitDir, link)), gitDir }];
    } catch {
      // Another process is halfway through adding or removing this one.
      return [];
    }
  });
}

export function findLinkedWorktree(commonDir: string, path: string): LinkedWorktree | undefined {
  return linkedWorktrees(commonDir).find((worktree) => worktree.path === path);
}

export function requireLinkedWorktree(commonDir: string, path: string): LinkedWorktree {
  const worktree = findLinkedWorktree(commonDir, path);
  if (!worktree) throw notAWorktree(path);
  return worktree;
}

function notAWorktree(path: string) {
  const message = `${path} is no longer a worktree of this repository, so Baton leaves it alone.`;
  return refused('NOT_A_WORKTREE', `${message} Move it away, and run the command again.`, { path });
}
