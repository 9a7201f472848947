import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../engine/context.ts';
import { listSome } from '../kernel/text.ts';
import { hasByProducts, settleByProducts } from '../repo/by-products.ts';
import { isCheckoutOf } from '../repo/git-folder.ts';
import { FOLDER, readStatus } from '../repo/worktree-state.ts';
import type { JobRow } from '../store/schema/runner.ts';
import { outputFolder } from './launch.ts';

// Left in a worktree, by-products would be committed by an agent's `git add`, and keep the worktree
// from being removed.

type Choice = (path: string) => boolean;

/** For those that were made while no agent ran, and so can be nothing else. */
export async function deleteByProducts(job: JobRow, isChosen: Choice): Promise<void> {
  await clear(job, isChosen, () => {});
}

/** For those that were made while an agent ran, or as the runner died: one may be somebody's work. */
export async function moveByProducts(ctx: Context, job: JobRow, isChosen: Choice = () => true) {
  const folder = join(outputFolder(ctx), job.task_id, `by-products-${job.claim_id}`);
  const moved = await clear(job, isChosen, (path) =>
    cpSync(join(job.worktree, path), join(folder, path), {
      verbatimSymlinks: true,
      recursive: true,
    }),
  );
  if (moved.length === 0) return;
  ctx.warn(`${listSome(moved)} appeared during the checks of ${job.task_id}; moved to ${folder}.`);
}

async function clear(job: JobRow, isChosen: Choice, keep: (path: string) => void) {
  const { clone, worktree } = job;
  if (!isCheckoutOf(clone, worktree) || !hasByProducts(worktree)) return [];
  const { byProducts } = await readStatus(worktree);
  // A folder is another repository, which Baton never deletes.
  const paths = Object.keys(byProducts).filter(
    (path) => byProducts[path] !== FOLDER && isChosen(path),
  );
  for (const path of paths) {
    keep(path);
    rmSync(join(worktree, path), { force: true });
    delete byProducts[path];
  }
  settleByProducts(worktree, byProducts);
  return paths;
}
