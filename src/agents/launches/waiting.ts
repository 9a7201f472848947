import { sql } from 'kysely';
import { perCaller } from '../../engine/caller.ts';
import type { Db } from '../../store/sql.ts';

/** Set when a message may be waiting for this connection, so that other calls need not look. */
export const mailbox = perCaller(() => ({ mayHaveMail: false }));

/** A runner looks for its own. The concatenation keeps the planner on the primary key. */
const HAND_STARTED_CLAIM = sql<string | null>`(
  select id from claims
  where id = (select claim_id from tasks where tasks.id = messages.task_id)
    and state || '' = 'held' and holder <> 'runner')`;

/**
 * The id of each hand-started agent's claim for which a message waits. Every call asks this, so it has
 * no join, which a planner could start from the claims and so read them all.
 */
export function claimIdsWithMail(db: Db) {
  return db
    .selectFrom('messages')
    .select(HAND_STARTED_CLAIM.as('id'))
    .where('delivered_at', 'is', null)
    .where(HAND_STARTED_CLAIM, 'is not', null);
}

export function claimsWithMail(db: Db) {
  return db.selectFrom('claims').selectAll().where('id', 'in', claimIdsWithMail(db));
}
