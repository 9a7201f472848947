import { existsSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Context } from '../../engine/context.ts';
import { statIfPresent } from '../../kernel/files.ts';
import { findLinkedWorktree } from '../../repo/own-git.ts';
import type { JobRow } from '../../store/schema/runner.ts';
import { listBranches } from './branch-names.ts';
import { patchJob } from './jobs.ts';

/**
 * After the project's folder was renamed or moved, its jobs and their worktrees still name the old
 * place. A job is this clone's if the clone that it names is gone and this one has its branch.
 */
export async function followMovedClone(ctx: Context): Promise<void> {
  const { root, commonDir } = ctx.repository;
  const elsewhere = await ctx.store.db
    .selectFrom('jobs')
    .selectAll()
    .where('host', '=', ctx.workspace.host)
    .where('clone', '<>', commonDir)
    .execute();
  const orphans = elsewhere.filter(({ clone }) => !existsSync(clone));
  if (orphans.length === 0) return;
  const branches = new Set(await listBranches(root));
  for (const job of orphans.filter(({ branch }) => branches.has(branch))) {
    const worktree = reconnect(job, commonDir);
    await ctx.write((tx) => patchJob(tx, job, { clone: commonDir, worktree }));
  }
}

/** Mends the two links between a worktree and its record, and returns where the worktree is now. */
function reconnect(job: JobRow, commonDir: string): string {
  const movedAlong = join(commonDir, relative(job.clone, job.worktree));
  const path = [job.worktree, movedAlong].find(existsSync) ?? job.worktree;
  const gitDir = findLinkedWorktree(commonDir, job.worktree)?.gitDir;
  const link = join(path, '.git');
  if (gitDir && statIfPresent(link)?.isFile()) {
    writeFileSync(link, `gitdir: ${gitDir}\n`);
    writeFileSync(join(gitDir, 'gitdir'), `${link}\n`);
  }
  return path;
}
