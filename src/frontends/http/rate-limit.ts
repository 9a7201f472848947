import { type Clock, MINUTE, SECOND } from '../../kernel/clock.ts';
import { refused } from '../../kernel/errors.ts';

/** Gives each caller a minute's allowance, which it may spend at once and which refills steadily. */
export class RateLimiter {
  readonly #perMinute: number;
  readonly #clock: Clock;
  /** When each caller's allowance will be whole again. */
  readonly #wholeAt = new Map<string, number>();
  #sweptAt = 0;

  /** A limit of 0 is no limit. */
  constructor(perMinute: number, clock: Clock = () => performance.now()) {
    this.#perMinute = perMinute;
    this.#clock = clock;
  }

  spend(caller: string): void {
    if (this.#perMinute === 0) return;
    const now = this.#clock();
    this.#forgetIdleCallers(now);
    const wholeAt = Math.max(now, this.#wholeAt.get(caller) ?? now) + MINUTE / this.#perMinute;
    const overdraft = Math.round(wholeAt - now - MINUTE);
    if (overdraft <= 0) {
      this.#wholeAt.set(caller, wholeAt);
      return;
    }
    const seconds = Math.ceil(overdraft / SECOND);
    throw refused(
      'RATE_LIMITED',
      `That is over the limit of ${this.#perMinute} requests a minute. Try again in ${seconds}s; ` +
        'to wait for work, give dequeue_task wait_seconds instead of polling.',
      { limit: this.#perMinute, retry_after_seconds: seconds },
    );
  }

  #forgetIdleCallers(now: number): void {
    if (now - this.#sweptAt < MINUTE) return;
    this.#sweptAt = now;
    for (const [caller, wholeAt] of this.#wholeAt) {
      if (wholeAt <= now) this.#wholeAt.delete(caller);
    }
  }
}
