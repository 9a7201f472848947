import type { Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import { isUnfinished, latestRunOf } from '../checks/api.ts';
import { findClaim, moveTask, patchClaim } from '../tasks/api.ts';

export const PURPOSE = 'completion';

/**
 * Returns a task from `verifying` to its worker when its checks fail, or their process dies. Checks
 * that pass are closed together with the verdict, which mostly completes the task instead.
 */
export async function leaveVerifying(tx: Tx, { task, data }: DomainEvent<'checks.finished'>) {
  if (data.purpose !== PURPOSE || data.state === 'passed' || !task) return;
  await returnToWorker(tx, task, { renewsLease: data.state !== 'interrupted' });
}

/** Does nothing unless the task is `verifying`, with no checks left running. */
export async function returnToWorker(tx: Tx, task: TaskRow, { renewsLease = true } = {}) {
  if (task.status !== 'verifying') return;
  const going = await latestRunOf(tx, { taskId: task.id });
  if (going && isUnfinished(going)) return;
  await moveTask(tx, task.id, 'end_checks', { by: 'baton' });
  const claim = renewsLease ? await findClaim(tx, task.claim_id) : undefined;
  if (claim) await patchClaim(tx, claim, { expires_at: tx.now + claim.lease, active_at: tx.now });
}
