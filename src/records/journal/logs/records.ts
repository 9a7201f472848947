import type { Tx } from '../../../engine/context.ts';
import type { DomainEvent } from '../../../engine/events.ts';
import { compiled, type Reader } from '../../../store/sql.ts';

/** Noted with the ending itself, so that a crash or a full disk only delays the log. */
export async function oweLog(tx: Tx, { sessionId }: DomainEvent<'session.ended'>): Promise<void> {
  const session = await tx.db
    .selectFrom('sessions')
    .select(['id', 'host', 'worktree'])
    .where('id', '=', sessionId)
    .executeTakeFirstOrThrow();
  if (session.worktree === null) return;
  await tx.db
    .insertInto('session_logs')
    .values({ session_id: session.id, path: null, owed_on: session.host })
    .onConflict((conflict) => conflict.column('session_id').doUpdateSet({ owed_on: session.host }))
    .execute();
}

export const logsOwedOn = compiled((db, { host }: { host: string }) =>
  db.selectFrom('session_logs').selectAll().where('owed_on', '=', host),
);

export async function settleLog(tx: Tx, sessionId: string, path: string | null): Promise<void> {
  await tx.db
    .updateTable('session_logs')
    .set({ path, owed_on: null })
    .where('session_id', '=', sessionId)
    .execute();
}

/** From the top of the session's worktree. Null if no log has been written. */
export async function sessionLogPath(reader: Reader, sessionId: string): Promise<string | null> {
  const query = reader.db.selectFrom('session_logs').select('path');
  return (await query.where('session_id', '=', sessionId).executeTakeFirst())?.path ?? null;
}
