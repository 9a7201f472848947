import { sql } from 'kysely';
import { perCaller } from '../../engine/caller.ts';
import type { Db } from '../../store/sql.ts';

/** Set when a message may be waiting for this connection, so that other calls need not look. */
export const mailbox = perCaller(() => ({ mayHaveMail: false }));

/** The claims of hand-started agents for which a message waits. A runner looks for its own. */
export function claimsWithMail(db: Db) {
  return (
    db
      .selectFrom('claims')
      .selectAll('claims')
      .where('claims.id', 'in', (claims) =>
        claims
          .selectFrom('messages')
          .innerJoin('tasks', 'tasks.id', 'messages.task_id')
          .select('tasks.claim_id')
          .where('delivered_at', 'is', null),
      )
      // Put as an expression, so that no planner starts from the index of held claims.
      .where(sql`claims.state || ''`, '=', sql.lit('held'))
      .where('claims.holder', '<>', sql.lit('runner' as const))
  );
}
