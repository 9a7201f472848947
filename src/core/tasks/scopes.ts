import { type SqlBool, sql } from 'kysely';
import type { Tx } from '../../engine/context.ts';
import { groupBy } from '../../kernel/collections.ts';
import { scopesOverlap } from '../../kernel/globs.ts';
import { fromJson, type Json, toJson } from '../../store/json.ts';
import { HELD, OFFERED, type TaskRow } from '../../store/schema/queue.ts';
import { compiled, type Reader } from '../../store/sql.ts';

export const NO_SCOPE = toJson<string[]>([]);

export interface HeldScope {
  claim_id: string;
  task_id: string;
  worker_id: string;
  scope: Json<string[]>;
}

export function heldScopes(reader: Reader): Promise<HeldScope[]> {
  return reader.db
    .selectFrom('claims')
    .innerJoin('tasks', 'tasks.id', 'claims.task_id')
    .select(['claims.id as claim_id', 'claims.task_id', 'claims.worker_id', 'tasks.scope'])
    .where(sql.raw<SqlBool>(HELD))
    .where('tasks.scope', '<>', NO_SCOPE)
    .execute();
}

export function findOverlap(held: readonly HeldScope[], scope: Json<string[]>) {
  if (scope === NO_SCOPE) return undefined;
  return held.find((holder) => scopesOverlap(fromJson(holder.scope), fromJson(scope)));
}

/**
 * Takes the next overlapping tasks out of the queue's index until the claim in their way ends, so
 * that no later dequeue has to step over them.
 */
export async function parkOverlapping(tx: Tx, first: TaskRow, held: readonly HeldScope[]) {
  const ahead = await tx.db
    .selectFrom('tasks')
    .select(['id', 'scope'])
    .where(sql.raw<SqlBool>(OFFERED))
    .where('route', '=', first.route)
    .where(sql<SqlBool>`(priority, seq) >= (${first.priority}, ${first.seq})`)
    .orderBy('priority')
    .orderBy('seq')
    .limit(500)
    .execute();
  const byClaim = groupBy(ahead, (task) => findOverlap(held, task.scope)?.claim_id);
  for (const [claimId, tasks] of byClaim) {
    if (claimId === undefined) continue;
    const ids = tasks.map(({ id }) => id);
    await tx.db.updateTable('tasks').set({ parked_by: claimId }).where('id', 'in', ids).execute();
  }
}

export const unparkBehind = compiled((db, { claimId }: { claimId: string }) =>
  db.updateTable('tasks').set({ parked_by: null }).where('parked_by', '=', claimId),
);
