import type { Tx } from '../../engine/context.ts';
import { missing } from '../../kernel/errors.ts';
import { numberedId } from '../../kernel/ids.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type { ChecklistItem, RollbackRow, RollbackStatus } from '../../store/schema/rollbacks.ts';
import type { Reader } from '../../store/sql.ts';

type Summary = Pick<RollbackRow, 'status' | 'from_version' | 'to_version'> & {
  rollback_id: string;
};

declare module '../../engine/events.ts' {
  interface EventData {
    'rollback.opened': Summary & { reason: string };
    /** The process that emits this goes on to run the command. */
    'rollback.started': Summary;
    /** Completed, failed or rejected. A failed one may be started again. */
    'rollback.ended': Summary & { failure: string | null };
    'rollback.updated': Summary & { fields: string[] };
  }
}

/**
 * The statuses of a rollback that was approved or started automatically, whether or not it then
 * succeeded.
 */
export const APPROVED_STATUSES: readonly RollbackStatus[] = ['in_progress', 'completed', 'failed'];

export function summaryOf({ id, status, from_version, to_version }: RollbackRow): Summary {
  return { rollback_id: id, status, from_version, to_version };
}

/** The reason as a sentence, whether or not its author ended it. */
export function causeOf({ reason }: RollbackRow): string {
  return /[.!?]$/.test(reason) ? reason : `${reason}.`;
}

/** All rollbacks, the latest first, for the caller to narrow. */
export function rollbacksIn(reader: Reader) {
  return reader.db.selectFrom('rollbacks').selectAll().orderBy('seq', 'desc');
}

export function runningRollback(reader: Reader): Promise<RollbackRow | undefined> {
  return rollbacksIn(reader).where('status', '=', 'in_progress').executeTakeFirst();
}

/** Finds a rollback by its id or its number. With neither, the latest. */
export async function requireRollback(reader: Reader, given?: string | null) {
  const number = /^(?:rollback-?)?(\d{1,9})$/i.exec(given ?? '')?.[1];
  const id = number === undefined ? given : numberedId('ROLLBACK', Number(number));
  const query = id ? rollbacksIn(reader).where('id', '=', id) : rollbacksIn(reader).limit(1);
  const rollback = await query.executeTakeFirst();
  if (rollback) return rollback;
  const message = given
    ? `rollback_id: there is no rollback "${given}". See \`baton rollback\` for the ids.`
    : 'There has been no rollback. Ask for one with request_rollback or `baton rollback request`.';
  throw missing('ROLLBACK_NOT_FOUND', message, { field: 'rollback_id' });
}

export function patchRollback(tx: Tx, { id }: RollbackRow, changes: Partial<RollbackRow>) {
  const update = tx.db.updateTable('rollbacks').set(changes).where('id', '=', id);
  return update.returningAll().executeTakeFirstOrThrow();
}

/** Ticks items of the checklist. `by` says who or what vouches for them; the first to do so stands. */
export async function tick(tx: Tx, rollback: RollbackRow, items: ChecklistItem[], by: string) {
  const ticked = fromJson(rollback.checklist);
  const added = items.filter((item) => !ticked[item]);
  if (added.length === 0) return rollback;
  for (const item of added) ticked[item] = { at: tx.now, by };
  return patchRollback(tx, rollback, { checklist: toJson(ticked) });
}
