import { isHandedIn, isHeld } from '../../core/lifecycle.ts';
import { dependentsOf, findClaim, lockTask, recallTask } from '../../core/tasks/api.ts';
import type { Tx } from '../../engine/context.ts';

/**
 * A runner starts a task on its prerequisite's work before that has landed. If the work is taken back,
 * such tasks wait for it again, at no cost. What they have done stays in their worktrees.
 */
export async function recallEarlyStarters(tx: Tx, prerequisite: string): Promise<void> {
  for (const { id } of await dependentsOf(tx, prerequisite)) {
    const task = await lockTask(tx, id);
    if (task.landed_commit !== null || !(isHeld(task) || isHandedIn(task))) continue;
    const claim = await findClaim(tx, task.claim_id);
    if (claim?.holder === 'runner') await recallTask(tx, task, prerequisite, new Map());
  }
}
