import type { Context, Tx } from '../../engine/context.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import { insertUsage, type Measurement, type Run, recordUsage } from './usage.ts';

/**
 * Keeps one usage record up to date while a launch is at work, so that budgets count it at once and
 * a runner that is killed leaves it behind.
 */
export class Meter {
  readonly #ctx: Context;
  readonly #run: Run;
  #recordId: number | undefined;

  constructor(ctx: Context, task: TaskRow, claimId: string) {
    this.#ctx = ctx;
    this.#run = { task, claimId, source: 'runner' };
  }

  /** The figures are for the whole launch so far. No event tells of them until it is over. */
  async update(measurement: Measurement): Promise<void> {
    this.#recordId = await this.#ctx.write(async (tx) => {
      await this.#dropRecord(tx);
      return (await insertUsage(tx, this.#run, measurement))?.id;
    });
  }

  async finish(measurement: Measurement): Promise<void> {
    await this.#ctx.write(async (tx) => {
      if (await recordUsage(tx, this.#run, measurement)) await this.#dropRecord(tx);
    });
  }

  async #dropRecord(tx: Tx): Promise<void> {
    if (this.#recordId === undefined) return;
    await tx.db.deleteFrom('usage_records').where('id', '=', this.#recordId).execute();
  }
}
