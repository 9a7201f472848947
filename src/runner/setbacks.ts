import { MINUTE } from '../kernel/clock.ts';

const RETRY_AFTER = MINUTE;
const MOST_TRIES = 3;
const MOST_INTERRUPTIONS = 5;

/**
 * Tasks that this runner could not get on with for reasons that cost them no attempt, such as an
 * unreachable remote. Without a limit of its own, the runner would try those for ever.
 */
export class Setbacks {
  readonly #byTask = new Map<string, { reason: string; tries: number; at: number }>();
  readonly #interruptions = new Map<string, number>();

  record(taskId: string, reason: string, now: number): void {
    const tries = (this.#byTask.get(taskId)?.tries ?? 0) + 1;
    this.#byTask.set(taskId, { reason, tries, at: now });
  }

  /** For what only a person can change. */
  recordFinal(taskId: string, reason: string, now: number): void {
    this.#byTask.set(taskId, { reason, tries: MOST_TRIES, at: now });
  }

  /** An outage cut its agent short. That costs the task nothing, but each launch is paid for. */
  recordInterruption(taskId: string, now: number): void {
    const count = (this.#interruptions.get(taskId) ?? 0) + 1;
    this.#interruptions.set(taskId, count);
    if (count < MOST_INTERRUPTIONS) return;
    this.recordFinal(taskId, `was set aside after its vendor cut it short ${count} times`, now);
  }

  /** Why the task is not to be tried just now, if it is not. */
  obstacle(taskId: string, now: number): string | undefined {
    const setback = this.#byTask.get(taskId);
    if (!setback) return undefined;
    const isDue = setback.tries < MOST_TRIES && now >= setback.at + RETRY_AFTER;
    return isDue ? undefined : setback.reason;
  }
}
