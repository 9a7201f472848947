import { workerSuits } from '../core/tasks/api.ts';
import { SECOND } from '../kernel/clock.ts';
import { fromJson } from '../store/json.ts';
import type { TaskRow } from '../store/schema/queue.ts';
import type { Seat } from './board.ts';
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

export interface ReviewerChoice {
  /** The vendor is not known for an agent that was started by hand. */
  author: { id: string | undefined; vendor: string | undefined };
  /** The worker whose last try at this review gave no verdict. */
  lastTried: string | null;
  /** The one that has been idle for longest first. */
  free: readonly Seat[];
  /** Those that are free or busy, and not paused or out of the run. */
  present: readonly Seat[];
}

/**
 * Who should review now. Another vendor is waited for, since it does not share the author's blind
 * spots. After a failed try, any other worker is a better bet than the same one.
 */
export function chooseReviewer({ author, lastTried, free, present }: ReviewerChoice) {
  const doubt = ({ worker }: Seat) =>
    2 * Number(worker.id === lastTried) + Number(worker.vendor === author.vendor);
  const least = Math.min(...present.map(doubt));
  const best = free.filter((seat) => doubt(seat) === least);
  return best.find(({ worker }) => worker.id !== author.id) ?? best[0];
}
