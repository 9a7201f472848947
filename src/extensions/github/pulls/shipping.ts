import { findTask, lockTask, patchTask } from '../../../core/tasks/api.ts';
import type { Tx } from '../../../engine/context.ts';
import type { DomainEvent } from '../../../engine/events.ts';
import type { PullRequestRow } from '../../../store/schema/github.ts';
import { patchPullRequest, tasksIn } from './records.ts';

declare module '../../../engine/events.ts' {
  interface EventData {
    'task.shipped': { commit: string; pull_request: string; message: string };
  }
}

/** Goes by GitHub's word, so a squash or a rebase counts as a merge does. Returns how many shipped. */
export async function ship(tx: Tx, pull: PullRequestRow, commit: string): Promise<number> {
  await patchPullRequest(tx, pull, { merge_commit: commit });
  const data = { commit, pull_request: pull.url, message: `in #${pull.number}` };
  let shipped = 0;
  for (const { task_id, work } of await tasksIn(tx, pull)) {
    const found = await findTask(tx, task_id);
    const isSameWork = found?.status === 'complete' && found.result_commit === work;
    if (!isSameWork || found.shipped_commit !== null) continue;
    const task = await patchTask(tx, found, { shipped_commit: commit });
    await tx.emit({ type: 'task.shipped', task, data });
    shipped += 1;
  }
  return shipped;
}

/** A task that is open again will have other work to ship. */
export async function forgetShipping(tx: Tx, { task }: DomainEvent): Promise<void> {
  if (task) await patchTask(tx, await lockTask(tx, task.id), { shipped_commit: null });
}
