import type { Context } from '../../engine/context.ts';
import type { Chore } from '../../engine/feature.ts';
import type { SessionRow } from '../../store/schema/sessions.ts';
import type { Db } from '../../store/sql.ts';
import { endSession } from './ending.ts';
import { isOrphaned, ownSessions, resumeSession } from './lifecycle.ts';
import { findSession, IS_OPEN } from './records.ts';

function overdue(db: Db, now: number) {
  return db.selectFrom('sessions').selectAll().where(IS_OPEN).where('expires_at', '<=', now);
}

export const closeSilentSessions: Chore = {
  due: overdue,
  async run(ctx) {
    const isDue = (session: SessionRow, now: number) => session.expires_at <= now;
    for (const { id, holder } of await overdue(ctx.store.db, await ctx.store.now()).execute()) {
      await endSession(ctx, id, { cause: holder === 'shell' ? 'idle' : 'died', isDue });
    }
  },
};

/** For calls that report on sessions, which should not show one as open after its server died. */
export function closeOrphanedSessions(ctx: Context): Promise<void> {
  return ctx.asBaton(async (own) => {
    const isDue = (session: SessionRow) => isOrphaned(own, session);
    const open = await own.store.db.selectFrom('sessions').selectAll().where(IS_OPEN).execute();
    for (const { id } of open.filter(isDue)) await endSession(own, id, { cause: 'died', isDue });
  });
}

/** Keeps this connection's sessions open, and reopens those that were given up while it slept. */
export async function renewOwnSessions(ctx: Context): Promise<void> {
  const sessions = ownSessions(ctx.caller);
  if (sessions.size === 0) return;
  const now = await ctx.store.now();
  for (const [id, renewAt] of sessions) {
    if (renewAt > now) continue;
    await ctx.write(async (tx) => {
      const session = await findSession(tx, id);
      const isOver = session?.end_cause === 'finished' || session?.end_cause === 'disconnected';
      if (!isOver && session?.connection_id === ctx.caller.id) await resumeSession(tx, id);
      else tx.afterCommit.push(() => sessions.delete(id));
    });
  }
}

/** A shell's sessions go on with its next command; any other connection's end with it. */
export async function endOwnSessions(ctx: Context): Promise<void> {
  if (ctx.caller.holder === 'shell') return;
  for (const id of ownSessions(ctx.caller).keys()) {
    const session = await findSession(ctx.store, id);
    if (session?.connection_id === ctx.caller.id)
      await endSession(ctx, id, { cause: 'disconnected' });
  }
}
