import { workerSuits } from '../core/tasks/api.ts';
import { SECOND } from '../kernel/clock.ts';
import { fromJson } from '../store/json.ts';
import type { TaskRow } from '../store/schema/queue.ts';
import type { Worker } from './roster.ts';

/** How long a failed task waits for a busy worker that is a better bet than any idle one. */
const MAX_WAIT_FOR_BETTER_WORKER = 60 * SECOND;

export interface Choice {
  task: Pick<TaskRow, 'route' | 'failed_by' | 'updated_at'>;
  failedVendors: readonly string[];
  /** The one that has been idle for longest first. */
  idle: readonly Worker[];
  busy: readonly Worker[];
  now: number;
}

/** Who should take the task now: after a failure, another vendor if possible, else another worker. */
export function chooseWorker({ task, failedVendors, idle, busy, now }: Choice): Worker | undefined {
  const failedBy = fromJson(task.failed_by);
  const suits = (worker: Worker) => workerSuits(worker, task.route);
  const staleness = ({ id, vendor }: Worker) =>
    Number(failedVendors.includes(vendor)) + Number(failedBy.includes(id));
  // A specialist is kept free for the tasks that only it can take.
  const specialisms = ({ category, capabilities }: Worker) =>
    Number(category !== null) + fromJson(capabilities).length;

  const [best] = idle
    .filter(suits)
    .sort((a, b) => staleness(a) - staleness(b) || specialisms(a) - specialisms(b));
  if (!best) return undefined;
  const isBetterBusy = busy.some((other) => suits(other) && staleness(other) < staleness(best));
  return isBetterBusy && now < task.updated_at + MAX_WAIT_FOR_BETTER_WORKER ? undefined : best;
}
