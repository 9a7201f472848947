import { rmSync } from 'node:fs';
import { perCaller } from '../../engine/caller.ts';
import type { Context } from '../../engine/context.ts';
import { DAY, MINUTE } from '../../kernel/clock.ts';
import { batches, sum } from '../../kernel/collections.ts';
import { isInside, statIfPresent } from '../../kernel/files.ts';
import type { LaunchRow } from '../../store/schema/launches.ts';
import { selectLaunches, stateOfLaunch } from './records.ts';
import { listSegments, segmentPath, transcriptFolder } from './transcript-files.ts';

export const KEPT_DAYS = 14;
const KEPT_BYTES = 2 ** 30;
const LOOK_EVERY = 10 * MINUTE;

const schedule = perCaller(() => ({ dueAt: 0 }));

export function bytesOnDisk(ctx: Context, { id, log }: Pick<LaunchRow, 'id' | 'log'>): number {
  const folder = transcriptFolder(ctx, id);
  const files = [log, ...listSegments(folder).map((segment) => segmentPath(folder, segment))];
  return sum(files.map((file) => statIfPresent(file)?.size ?? 0));
}

/** Deletes the transcripts and the raw output of this clone's oldest launches. Their records stay. */
export async function deleteOldOutput(ctx: Context): Promise<void> {
  const now = await ctx.store.now();
  const next = schedule(ctx.caller);
  if (now < next.dueAt) return;
  next.dueAt = now + LOOK_EVERY;

  const expired = await pastTheLimits(ctx, now);
  for (const { id, log } of expired) {
    rmSync(transcriptFolder(ctx, id), { recursive: true, force: true });
    // A row may have come from somebody else's backup.
    if (isInside(ctx.repository.stateDir, log) && log.endsWith('.log'))
      rmSync(log, { force: true });
  }
  for (const ids of batches(expired.map(({ id }) => id))) {
    await ctx.write((tx) =>
      tx.db.updateTable('launches').set({ kept_bytes: null }).where('id', 'in', ids).execute(),
    );
  }
}

async function pastTheLimits(ctx: Context, now: number): Promise<LaunchRow[]> {
  const kept = await selectLaunches(ctx.store)
    .where('host', '=', ctx.workspace.host)
    .where('state_dir', '=', ctx.repository.stateDir)
    .where('kept_bytes', 'is not', null)
    .orderBy('seq', 'desc')
    .execute();
  let bytes = 0;
  return kept.filter((launch) => {
    const state = stateOfLaunch(ctx, launch, now);
    if (state === 'running') return false;
    bytes += state === 'died' ? bytesOnDisk(ctx, launch) : (launch.kept_bytes ?? 0);
    return bytes > KEPT_BYTES || now - launch.started_at > KEPT_DAYS * DAY;
  });
}
