import { constants, readdirSync, symlinkSync } from 'node:fs';
import { cp, lstat } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import type { Context } from '../../engine/context.ts';
import { refused } from '../../kernel/errors.ts';
import { withScratchFolder } from '../../kernel/files.ts';
import { formatBytes } from '../../kernel/limits.ts';
import { git } from '../../repo/git.ts';
import { listWorktrees } from '../../repo/repository.ts';

const MOST_BYTES = 4 * 1024 ** 3;

/**
 * A throwaway copy of the user's checkout, with its ignored and uncommitted files. Checks write
 * caches and may rewrite sources, so they are never run in the checkout itself.
 */
export function withReplica<T>(ctx: Context, work: (folder: string) => Promise<T>): Promise<T> {
  const { root } = ctx.repository;
  return withScratchFolder('replica', async (parent) => {
    const replica = join(parent, basename(root));
    // A project may depend on a folder beside it, by a path such as ../library.
    for (const name of readdirSync(dirname(root))) {
      if (name !== basename(root)) symlinkSync(join(dirname(root), name), join(parent, name));
    }
    await git(parent, [
      'clone',
      '--quiet',
      '--shared',
      '--no-checkout',
      '--template=',
      root,
      replica,
    ]);
    await git(replica, ['read-tree', 'HEAD']);
    await copyFiles(ctx, replica);
    return work(replica);
  });
}

async function copyFiles(ctx: Context, replica: string): Promise<void> {
  const { root } = ctx.repository;
  const { keep } = (await ctx.settings()).worktrees;
  const nested = (await listWorktrees(ctx.repository)).filter(({ path }) => path !== root);
  let bytes = 0;
  const filter = async (source: string) => {
    ctx.signal.throwIfAborted();
    if (basename(source) === '.git' || keep.includes(relative(root, source))) return false;
    if (nested.some(({ path }) => path === source)) return false;
    const stats = await lstat(source);
    bytes += stats.size;
    if (bytes > MOST_BYTES) throw refused('TOO_LARGE', `it is over ${formatBytes(MOST_BYTES)}.`);
    return stats.isFile() || stats.isDirectory() || stats.isSymbolicLink();
  };
  const exactly = { verbatimSymlinks: true, preserveTimestamps: true };
  await cp(root, replica, {
    recursive: true,
    filter,
    mode: constants.COPYFILE_FICLONE,
    ...exactly,
  });
}
