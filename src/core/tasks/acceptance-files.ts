import { existsSync, readFileSync } from 'node:fs';
import type { Context } from '../../engine/context.ts';
import { writeFileAtomically } from '../../kernel/files.ts';
import { confine } from '../../repo/confine.ts';
import { git } from '../../repo/git.ts';
import type { ClaimRow } from '../../store/schema/queue.ts';
import type { Reader } from '../../store/sql.ts';
import { acceptanceTestsOf } from './acceptance-tests.ts';

/**
 * Puts a task's visible acceptance tests in its claim's worktree. This is only for the worker's
 * convenience, as the stored ones are what is run, so a file that cannot be written is a warning.
 * Returns whether there are any.
 */
export async function placeAcceptanceTests(
  ctx: Context,
  claim: ClaimRow,
  reader: Reader = ctx.store,
): Promise<boolean> {
  const { worktree } = claim;
  if (worktree === null) return false;
  const tests = (await acceptanceTestsOf(reader, claim.task_id)).filter(({ hidden }) => !hidden);
  for (const { path, content } of tests) {
    await ctx.attempt(`Writing the acceptance test ${path}`, async () => {
      const { absolute, relative } = confine(worktree, path);
      const isThere = existsSync(absolute);
      if (isThere && readFileSync(absolute, 'utf8') === content) return;
      // A runner's worktree holds nothing of a person's.
      if (isThere && claim.holder !== 'runner' && (await isUncommitted(worktree, relative))) {
        const remedy = 'get_task with part accept gives the test that Baton will run';
        ctx.warn(`${path} has uncommitted changes, and was left as it is; ${remedy}.`);
      } else writeFileAtomically(absolute, content);
    });
  }
  return tests.length > 0;
}

async function isUncommitted(worktree: string, path: string): Promise<boolean> {
  const status = ['status', '--porcelain', '--ignored', '--untracked-files=all'];
  return (await git(worktree, [...status, '--', `:(literal)${path}`])) !== '';
}
