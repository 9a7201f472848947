import type { Tx } from '../../engine/context.ts';
import { batches } from '../../kernel/collections.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type { SavedWork, TaskRow } from '../../store/schema/queue.ts';
import type { Reader } from '../../store/sql.ts';
import { isHeld } from '../lifecycle.ts';
import { claimsOn, findClaim, patchClaim } from './claims.ts';
import { endClaim } from './endings.ts';
import { recountDependents } from './links.ts';
import { moveTask } from './moving.ts';
import { findTasks } from './tasks.ts';
import { type WorkByClaim, withdrawEscalations } from './transitions.ts';

// What becomes of tasks when landed work is reverted.

declare module '../../engine/events.ts' {
  interface EventData {
    /** Its work is out of the branch, or `revert_task` is queued to take it out. */
    'task.reverted': Reversal;
    /** Its work is kept, but waits again for a prerequisite that was reverted or sent back. */
    'task.recalled': { prerequisite: string };
  }
}

export interface Reversal {
  branch: string;
  reason: string | null;
  /** The task that a person named, which this one may only depend on. */
  named: string;
  /** The commits that had landed the work, the latest first. */
  landings: string[];
  commit: string | null;
  revert_task: string | null;
}

/** The tasks that build on this one, directly or not, oldest first. */
export async function dependentsOf(reader: Reader, taskId: string): Promise<TaskRow[]> {
  const reached = new Set<string>();
  for (let frontier = [taskId]; frontier.length > 0; ) {
    const next: string[] = [];
    for (const batch of batches(frontier)) {
      const links = reader.db.selectFrom('links').select('task_id').where('kind', '<>', 'fix');
      for (const { task_id } of await links.where('needs_id', 'in', batch).execute()) {
        if (!reached.has(task_id)) next.push(task_id);
        reached.add(task_id);
      }
    }
    frontier = next;
  }
  return (await findTasks(reader, [...reached])).sort((a, b) => a.seq - b.seq);
}

/** Queues the task to be done from the start: none of its earlier work is built on. */
export async function revertTask(tx: Tx, before: TaskRow, reversal: Reversal, saved: WorkByClaim) {
  const isWanted = before.status !== 'cancelled';
  const task = isWanted ? await requeue(tx, before, saved, { isAfresh: true }) : before;
  await withdrawEscalations(tx, task, 'The task was reverted.');
  for (const claim of await claimsOn(tx, task.id)) {
    const work = fromJson(claim.work);
    if (work) await patchClaim(tx, claim, { work: toJson<SavedWork>({ ...work, reverted: true }) });
  }
  await tx.emit({ type: 'task.reverted', task, data: reversal });
}

/** Takes a task from its worker, its reviewer or the line to land, at no cost in attempts. */
export async function recallTask(
  tx: Tx,
  before: TaskRow,
  prerequisite: string,
  saved: WorkByClaim,
) {
  const task = await requeue(tx, before, saved, { isAfresh: false });
  await tx.emit({ type: 'task.recalled', task, data: { prerequisite } });
}

async function requeue(
  tx: Tx,
  task: TaskRow,
  saved: WorkByClaim,
  { isAfresh }: { isAfresh: boolean },
) {
  const claim = isHeld(task) ? await findClaim(tx, task.claim_id) : undefined;
  if (claim) await endClaim(tx, { task, claim }, 'cancelled', saved.get(claim.id) ?? null, {});
  const unfinished = { claim_id: null, evidence: null, completed_at: null, landed_commit: null };
  const untried = { attempts: 0, retry_count: 0, failed_by: toJson<string[]>([]), problem: null };
  const undone = { notes: null, result_commit: null, submission_id: null };
  const set = { ...unfinished, ...(isAfresh && { ...untried, ...undone }) };
  const queued = await moveTask(tx, task.id, 'take_back', { set });
  await recountDependents(tx, task.id);
  return queued;
}
