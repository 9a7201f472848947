import { sql } from 'kysely';
import { perCaller } from '../../engine/caller.ts';
import type { Db } from '../../store/sql.ts';

/** Set when a message may be waiting for this connection, so that other calls need not look. */
export const mailbox = perCaller(() => ({ mayHaveMail: false }));

/**
 * The claims of hand-started agents for which a message waits. A runner looks for its own. Every call
 * asks this, so it is written to leave a planner no start but the index of waiting messages.
 */
export function claimsWithMail(db: Db) {
  const addressed = db
    .selectFrom('messages')
    .select(sql<string>`(select claim_id from tasks where tasks.id = messages.task_id)`.as('id'))
    .where('delivered_at', 'is', null);
  return db
    .selectFrom('claims')
    .selectAll()
    .where('id', 'in', addressed)
    .where(sql`state || ''`, '=', sql.lit('held'))
    .where('holder', '<>', sql.lit('runner' as const));
}
