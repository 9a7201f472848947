import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from './client.ts';
import { BATCH } from './work.ts';

const SERVER = join(import.meta.dirname, 'person-server.mjs');

/** Long enough for several tasks to be approved, so that they land as a batch. */
const BETWEEN_LANDINGS = 1500;

/** An agent that is killed takes its next task beside its old claim, which counts as sharing a checkout. */
export const DESPITE_SHARING = { force: true };

/** These agents cannot merge, so such work is sent back instead, which calls off its repair. */
export function needsRepair({ outcome, repair_id }) {
  return repair_id !== null && outcome !== 'landed' && outcome !== 'contained';
}

/** Judges what waits for a person, lands what is complete, and now and then sends landed work back. */
export class Person extends Client {
  protected server() {
    return [SERVER, this.options.library];
  }

  protected async move() {
    const waiting = await this.call('list_reviews', { waits_for: 'person' });
    for (const review of waiting.reply?.reviews ?? []) {
      const { task_id, submission_id } = review;
      const verdict = this.random.chance(0.2) ? 'revise_work' : 'approve_work';
      await this.call(verdict, { task_id, submission_id, summary: this.unique() });
    }
    await this.#land();
    await sleep(BETWEEN_LANDINGS);
  }

  /** One batch at a time, so that however much is waiting, a call can end between two kills. */
  async #land() {
    const waiting = (await this.call('land_work', { dry_run: true })).reply?.landings ?? [];
    for (const { task_id } of waiting.filter(needsRepair)) await this.#sendBack(task_id);
    const ready = waiting
      .filter(({ outcome, repair_id }) => outcome === 'ready' && !repair_id)
      .slice(0, BATCH);
    if (ready.length === 0) return;
    const task_ids = ready.map(({ task_id }) => task_id);
    const { reply } = await this.call('land_work', { task_ids, ...DESPITE_SHARING });
    for (const { task_id, outcome } of reply?.landings ?? []) {
      if (outcome === 'landed' && this.random.chance(0.1)) await this.#sendBack(task_id);
    }
  }

  #sendBack(task_id: string) {
    return this.call('revise_work', { task_id, summary: this.unique() });
  }
}
