import type { Outage } from '../clients/api.ts';
import { DAY, formatDuration, MINUTE } from '../kernel/clock.ts';
import { maskSecrets } from '../kernel/secrets.ts';
import type { LaunchOutcome } from './launch-outcome.ts';

const LONGEST_GUESS = 30 * MINUTE;
const LARGEST_FACTOR = 30;
const MOST_FALSE_STARTS = 3;
/** With the default first pause these add up to five and a half hours, which outlasts most limits. */
const MOST_PAUSES = 15;

const TROUBLES: Record<Outage['kind'], string> = {
  limit: 'is rate limited',
  unavailable: 'is unavailable',
  account: 'refuses this account',
};

interface Standing {
  pausedUntil: number;
  /** Pauses since the vendor last did some work. */
  pauses: number;
  falseStarts: number;
  hasWorked: boolean;
  retired: string | undefined;
}

/** Which vendors can be used just now. Times are the store's. */
export class Vendors {
  readonly #firstPause: number;
  readonly #standings = new Map<string, Standing>();

  constructor(firstPause: number) {
    this.#firstPause = firstPause;
  }

  /** Why the vendor is out of this run, if it is. */
  retirement(vendor: string): string | undefined {
    return this.#standing(vendor).retired;
  }

  /** How much of its pause is left; 0 if it is not paused. */
  pauseLeft(vendor: string, now: number): number {
    return Math.max(0, this.#standing(vendor).pausedUntil - now);
  }

  hasWorked(vendor: string): boolean {
    return this.#standing(vendor).hasWorked;
  }

  /** Whatever stopped another of its workers from starting was then not the vendor. */
  #recordWork(vendor: string): void {
    const cleared = { pauses: 0, falseStarts: 0, retired: undefined };
    Object.assign(this.#standing(vendor), cleared, { hasWorked: true });
  }

  /** Waiting mends no account, and a vendor that stays away is not waited for without end. */
  #recordOutage(vendor: string, now: number, { kind, message, resetsAt }: Outage): void {
    const standing = this.#standing(vendor);
    if (kind !== 'account') this.#pause(vendor, now, resetsAt);
    if (kind === 'account' || standing.pauses > MOST_PAUSES) standing.retired = message;
  }

  /** Pauses until the vendor's own time, or else twice as long as the last time. */
  #pause(vendor: string, now: number, resetsAt: number | null = null): void {
    const standing = this.#standing(vendor);
    // Its workers all meet the same limit, and that is one occurrence.
    if (standing.pausedUntil <= now) {
      const longest = Math.max(LONGEST_GUESS, this.#firstPause);
      const factor = Math.min(2 ** standing.pauses, LARGEST_FACTOR);
      standing.pausedUntil = now + Math.min(this.#firstPause * factor, longest);
      standing.pauses += 1;
    }
    if (resetsAt !== null && resetsAt > now) standing.pausedUntil = Math.min(resetsAt, now + DAY);
  }

  /** An agent that never ran is not installed or signed in. One that did may be in an outage. */
  #recordFalseStart(vendor: string, now: number, reason: string): void {
    const standing = this.#standing(vendor);
    if (standing.pausedUntil <= now) standing.falseStarts += 1;
    if (!standing.hasWorked || standing.falseStarts > MOST_FALSE_STARTS) standing.retired = reason;
    else this.#pause(vendor, now);
  }

  /** Returns what is wrong with the vendor, if a launch says more about it than about its work. */
  recordOutcome(vendor: string, outcome: LaunchOutcome, now: number): string | undefined {
    if (outcome.kind === 'outage') this.#recordOutage(vendor, now, outcome.outage);
    else if (outcome.kind === 'false_start') this.#recordFalseStart(vendor, now, outcome.reason);
    else {
      this.#recordWork(vendor);
      return undefined;
    }
    const [trouble, reason] =
      outcome.kind === 'outage'
        ? [TROUBLES[outcome.outage.kind], outcome.outage.message]
        : ['could not start', outcome.reason];
    const consequence = this.retirement(vendor)
      ? 'is out of this run'
      : `is paused for ${formatDuration(this.pauseLeft(vendor, now))}`;
    return `${vendor} ${trouble} (${maskSecrets(reason)}), and ${consequence}`;
  }

  #standing(vendor: string): Standing {
    const fresh = { pausedUntil: 0, pauses: 0, falseStarts: 0, hasWorked: false };
    const standing = this.#standings.get(vendor) ?? { ...fresh, retired: undefined };
    this.#standings.set(vendor, standing);
    return standing;
  }
}
