import type { Context } from '../../engine/context.ts';
import { type Call, lazy, type Reply } from '../../engine/feature.ts';
import { knownBranches } from './records.ts';

/** The operations that say what has landed, or act on it. */
const TELL_OF_LANDINGS = ['get_status', 'get_task', 'list_tasks', 'get_lane', 'clean_worktrees'];

const followGit = lazy(async () => (await import('./following.ts')).followGit);

/** Git tells nobody when a branch moves, so the record is brought up to date before it is read. */
export async function followGitFirst(ctx: Context, call: Call, next: () => Promise<Reply>) {
  const isTelling = TELL_OF_LANDINGS.includes(call.operation.name);
  if (isTelling && (await knownBranches(ctx.store)).length > 0) {
    await ctx.attempt('Comparing the landed work with git', () => followGit(ctx));
  }
  return next();
}
