import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, unavailable } from '../kernel/errors.ts';
import { isInside } from '../kernel/files.ts';
import { splitEntries, tryGit } from './git.ts';
import { gitIn, type LinkedWorktree } from './own-git.ts';
import { mainCheckout, type Repository } from './repository.ts';

interface Submodule {
  name: string;
  path: string;
}

/**
 * Puts each submodule, at any depth, at the commit that the worktree's index names. One with edits
 * in the way fails, unless `discard` is set, which also removes every file that it does not track.
 */
export async function checkOutSubmodules(
  repository: Repository,
  worktree: LinkedWorktree,
  { discard = false } = {},
): Promise<void> {
  if (!existsSync(join(worktree.path, '.gitmodules'))) return;
  await checkOutBelow(worktree, await mainCheckout(repository), discard);
}

/** `original` is the same folder in the user's checkout. */
async function checkOutBelow(parent: LinkedWorktree, original: string, discard: boolean) {
  for (const submodule of await listSubmodules(parent)) {
    const usersCopy = join(original, submodule.path);
    await update(parent, submodule, usersCopy, discard);
    const nested = await locateSubmodule(parent, submodule.path);
    if (!nested) continue;
    if (discard) await gitIn(nested, ['clean', '-ffdxq']);
    await checkOutBelow(nested, usersCopy, discard);
  }
}

async function listSubmodules({ path }: LinkedWorktree): Promise<Submodule[]> {
  const listing = [
    'config',
    '-z',
    '--file',
    '.gitmodules',
    '--get-regexp',
    '^submodule\\..*\\.path$',
  ];
  return splitEntries((await tryGit(path, listing)) ?? '').flatMap((entry) => {
    const [, name, folder] = /^submodule\.(.*)\.path\n(.*)$/s.exec(entry) ?? [];
    return name && folder ? [{ name, path: folder }] : [];
  });
}

/** The user's own copy is cloned if there is one: that needs no network and no password. */
async function update(
  parent: LinkedWorktree,
  { name, path }: Submodule,
  usersCopy: string,
  discard: boolean,
): Promise<void> {
  const command = ['--literal-pathspecs', 'submodule', '--quiet', 'update'];
  if (discard) command.push('--force');
  if (!existsSync(join(usersCopy, '.git'))) {
    // The user works without this one, so it may be private or optional.
    await gitIn(parent, [...command, '--init', '--', path]).catch(() => {});
    return;
  }
  const fromCopy = [`submodule.${name}.url=${usersCopy}`, `submodule.${name}.active=true`];
  const run = (settings: string[]) =>
    gitIn(parent, [
      ...settings.flatMap((one) => ['-c', one]),
      ...command,
      '--checkout',
      '--',
      path,
    ]);
  try {
    await run([...fromCopy, 'protocol.file.allow=always']).catch(async (error) => {
      // The work may have moved the submodule to a commit that the user has yet to fetch.
      if (!(await fetchUpstream(parent, path, usersCopy))) throw error;
      await run(fromCopy);
    });
  } catch (error) {
    const advice = 'Push the commit that it points to, or fetch that into your own copy.';
    const message = `The submodule ${path} could not be checked out. ${advice} ${messageOf(error)}`;
    throw unavailable('SUBMODULE_FAILED', message, { path });
  }
}

async function fetchUpstream(parent: LinkedWorktree, path: string, usersCopy: string) {
  const nested = await locateSubmodule(parent, path);
  const url = await tryGit(usersCopy, ['remote', 'get-url', 'origin']);
  if (!nested || !url) return false;
  await gitIn(nested, ['fetch', '--quiet', '--', url, '+refs/heads/*:refs/remotes/upstream/*']);
  return true;
}

/** Undefined unless the folder is a checkout whose git folder lies within its parent's. */
async function locateSubmodule(parent: LinkedWorktree, folder: string) {
  const path = join(parent.path, folder);
  if (!existsSync(join(path, '.git'))) return undefined;
  const gitDir = await tryGit(path, ['rev-parse', '--absolute-git-dir']);
  return gitDir && isInside(join(parent.gitDir, 'modules'), gitDir) ? { path, gitDir } : undefined;
}
