import { checkBatchAhead, gatherDeliveries } from '../delivery/landing/api.ts';
import type { Context } from '../engine/context.ts';
import { tipWith } from './head-start.ts';
import type { RunScope } from './scope.ts';

/**
 * A run of the checks on the files that the next batch will have if the present one lands. It settles
 * nothing: the next landing reuses its pass if it comes to the very same files, and else runs its own.
 */
export class NextBatchCheck {
  readonly #taskIds: string[];
  readonly #unwanted = new AbortController();
  readonly #running: Promise<void>;

  constructor(ctx: Context, scope: RunScope, present: string[], next: string[]) {
    this.#taskIds = next;
    // Whatever stops this will also stop the landing, and be told then.
    this.#running = this.#run(ctx, scope, present).catch(() => {});
  }

  /** Lets the run finish if it is for this batch, and otherwise stops it. */
  finishFor(batch: readonly string[]): Promise<void> {
    return batch.join() === this.#taskIds.join() ? this.#running : this.stop();
  }

  stop(): Promise<void> {
    this.#unwanted.abort();
    return this.#running;
  }

  async #run(ctx: Context, scope: RunScope, present: string[]): Promise<void> {
    const deliveries = await gatherDeliveries(ctx.store, [...present, ...this.#taskIds]);
    const commit = await tipWith(ctx, scope, deliveries);
    const tasks = deliveries.map(({ task }) => task).filter(({ id }) => !present.includes(id));
    const signal = AbortSignal.any([ctx.signal, this.#unwanted.signal]);
    if (commit) await checkBatchAhead(ctx, { commit, tasks, signal });
  }
}
