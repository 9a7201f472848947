import { findClaim, findTask, predecessorsOf } from '../../core/tasks/api.ts';
import { fromJson } from '../../store/json.ts';
import type { LandingRow } from '../../store/schema/landings.ts';
import type { ClaimRow, TaskRow } from '../../store/schema/queue.ts';
import type { JobRow } from '../../store/schema/runner.ts';
import type { Reader } from '../../store/sql.ts';
import { describeRemoval } from './following.ts';
import { jobsOn } from './jobs.ts';
import { findLanding } from './records.ts';
import { findRepairTask } from './repairs.ts';
import type { Passenger } from './train.ts';

/** Complete work that has not landed. */
export interface Delivery {
  task: TaskRow;
  claim: ClaimRow | undefined;
  /** Undefined for the work of an agent that was started by hand. */
  job: JobRow | undefined;
  commit: string;
  /** The task that was queued when this commit last failed to land. */
  repair: TaskRow | undefined;
  /** Where it had landed, if it has been taken out again. */
  removed: LandingRow | undefined;
  /** Other tasks whose work must land before this. */
  after: string[];
  /** Why it cannot land now, worded to follow the task's id in a sentence. */
  obstacle: string | undefined;
}

/** The complete tasks that this one builds on, directly or not, and whose work has not landed. */
export async function unlandedPredecessors(reader: Reader, task: TaskRow): Promise<string[]> {
  return (await predecessorsOf(reader, task))
    .filter((before) => before.result_commit !== null && before.landed_commit === null)
    .map(({ id }) => id);
}

export async function findDelivery(reader: Reader, taskId: string): Promise<Delivery | undefined> {
  const task = await findTask(reader, taskId);
  if (task?.status !== 'complete' || task.landed_commit !== null) return undefined;
  const job = (await jobsOn(reader, task.id)).find(({ claim_id }) => claim_id === task.claim_id);
  const commit = job?.sealed_commit ?? task.result_commit;
  if (commit === null) return undefined;
  const claim = await findClaim(reader, task.claim_id);
  const repair = await findRepairTask(reader, task.id, commit);
  const after = await unlandedPredecessors(reader, task);
  if (repair && (await findDelivery(reader, repair.id))) after.push(repair.id);
  const landing = await findLanding(reader, task.id);
  const removed = landing?.removal ? landing : undefined;
  // What a person took out goes back only when they say so.
  const byHand = removed && removed.removal !== 'rebuilt' && describeRemoval(removed);
  const obstacle = byHand || findObstacle(job, repair, after);
  return { task, claim, job, commit, repair, removed, after, obstacle };
}

/** Whether the task has been sent back or reverted since this delivery was read. */
export async function isWithdrawn(reader: Reader, { task }: Delivery): Promise<boolean> {
  const now = await findTask(reader, task.id);
  return now?.status !== 'complete' || now.claim_id !== task.claim_id;
}

function findObstacle(job: JobRow | undefined, repair: TaskRow | undefined, after: string[]) {
  if (job?.state === 'running') return `is still with its runner on ${job.host}`;
  if (after.length > 0) return `waits for ${after.join(', ')} to land`;
  if (repair === undefined || repair.status === 'complete') return undefined;
  const problem = fromJson(repair.problem)?.message;
  const state = repair.status === 'blocked' && problem ? `blocked: ${problem}` : repair.status;
  return `waits for its repair ${repair.id} (${state})`;
}

/** Work that waits only for its prerequisites need not wait for long: it can land in their batch. */
export function asPassenger(delivery: Delivery, obstacle: string | undefined): Passenger {
  const { task, job, repair, removed, after } = delivery;
  if (obstacle === undefined) return { id: task.id, after: [] };
  const waitsForNoMore = after.length > 0 && job?.state !== 'running' && !repair && !removed;
  return { id: task.id, after: waitsForNoMore ? after : undefined };
}

/** The deliveries of these tasks and of all that must land before them, oldest first. */
export async function gatherDeliveries(reader: Reader, taskIds: Iterable<string>) {
  const ids = new Set(taskIds);
  const deliveries: Delivery[] = [];
  for (const id of ids) {
    const delivery = await findDelivery(reader, id);
    if (!delivery) continue;
    deliveries.push(delivery);
    for (const earlier of delivery.after) ids.add(earlier);
  }
  return deliveries.sort((a, b) => (a.task.completed_at ?? 0) - (b.task.completed_at ?? 0));
}
