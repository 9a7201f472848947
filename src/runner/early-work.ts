import { runChecks } from '../core/checks/api.ts';
import { planChecks } from '../core/completion/api.ts';
import { findTasks, type Held } from '../core/tasks/api.ts';
import { repairsOf } from '../delivery/landing/api.ts';
import type { Context } from '../engine/context.ts';
import type { HeadStart } from './head-start.ts';

// A head start has not passed a landing's checks, so a failure on it may be no fault of the agent's.
// Such work is put by at no cost, and is judged on the branch once its prerequisites have landed.

export const PUT_BY = 'it fails on work that has yet to land, and will be checked again after that';

/** Tries the checks at no cost in attempts, if the start is in doubt. A pass counts for completion. */
export async function failsOnHeadStart(ctx: Context, { task, claim }: Held, start: HeadStart) {
  const { checks } = planChecks(task, claim, true);
  const { worktree } = claim;
  if (worktree === null || checks.length === 0 || !(await isInDoubt(ctx, start))) return false;
  const plan = { checks, reuse: true, onBehalfOf: task.id, afterEdits: async () => false };
  return (await runChecks(ctx, { purpose: 'request', worktree }, plan)).state === 'failed';
}

async function isInDoubt({ store }: Context, { taskIds }: HeadStart): Promise<boolean> {
  for (const { id, landed_commit } of await findTasks(store, taskIds)) {
    if (landed_commit === null || (await repairsOf(store, id)).length > 0) return true;
  }
  return false;
}
