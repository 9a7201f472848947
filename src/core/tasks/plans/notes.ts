import type { Tx } from '../../../engine/context.ts';
import { compiled, type Reader } from '../../../store/sql.ts';

declare module '../../../engine/events.ts' {
  interface EventData {
    'plan.noted': { plan_id: string };
  }
}

const selectLatest = compiled((db, { planId, limit }: { planId: string; limit: number }) =>
  db
    .selectFrom('plan_notes')
    .select(['at', 'actor', 'note'])
    .where('plan_id', '=', planId)
    .orderBy('id', 'desc')
    .limit(limit),
);

/** Oldest first. */
export async function latestPlanNotes(reader: Reader, planId: string, limit: number) {
  return (await selectLatest(reader, { planId, limit })).reverse();
}

export async function addPlanNote(tx: Tx, plan_id: string, note: string): Promise<void> {
  const row = { plan_id, at: tx.now, actor: tx.ctx.actor, note };
  await tx.db.insertInto('plan_notes').values(row).execute();
  await tx.emit({ type: 'plan.noted', data: { plan_id } });
}
