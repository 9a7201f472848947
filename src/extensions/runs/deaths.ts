import { notify } from '../../core/notifications/api.ts';
import type { Context } from '../../engine/context.ts';
import { hasDied } from '../../engine/leases.ts';
import { isoTime } from '../../kernel/clock.ts';
import { patchRun, silentRuns } from './records.ts';

/**
 * Ends the silent runs whose process is known to be gone, and tells a person. Silence alone is not
 * enough, as a run whose machine only slept goes on when it wakes.
 */
export async function announceDeaths(ctx: Context): Promise<void> {
  const silent = await silentRuns(ctx.store.db, await ctx.store.now()).execute();
  if (!silent.some((run) => hasDied(ctx, run))) return;
  await ctx.write(async (tx) => {
    for (const run of await silentRuns(tx.db, tx.now).execute()) {
      if (!hasDied(ctx, run)) continue;
      await patchRun(tx, run, { outcome: 'died' });
      await tx.emit({ type: 'run.ended', data: { run_id: run.id, outcome: 'died' } });
      await notify(tx, {
        event: 'run.died',
        severity: 'high',
        subject: run.id,
        title: `${run.id} died on ${run.host}`,
        body: `It was last seen at ${isoTime(run.seen_at)}.\nTake it up again with: baton runs resume ${run.id}`,
      });
    }
  });
}
