import { type SqlBool, sql } from 'kysely';
import { IS_HELD } from '../../core/tasks/api.ts';
import type { Tx } from '../../engine/context.ts';
import { missing } from '../../kernel/errors.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type { ClaimRow } from '../../store/schema/queue.ts';
import {
  type Counts,
  OPEN_SESSION,
  type SessionAccountRow,
  type SessionRow,
} from '../../store/schema/sessions.ts';
import { compiled, type Reader } from '../../store/sql.ts';
import { COUNT_NAMES, NO_COUNTS, tabulate } from './counters.ts';

export const IS_OPEN = sql.raw<SqlBool>(OPEN_SESSION);

export const selectSession = compiled((db, { id }: { id: string }) =>
  db.selectFrom('sessions').selectAll().where('id', '=', id),
);

export async function findSession(reader: Reader, id: string | null | undefined) {
  return id ? (await selectSession(reader, { id }))[0] : undefined;
}

export async function requireSession(reader: Reader, id: string): Promise<SessionRow> {
  const session = await findSession(reader, id);
  if (!session) throw noSuchSession(id);
  return session;
}

export function noSuchSession(id: string) {
  const advice = 'Use the id that memory_agent init gave, or see `baton session list`.';
  return missing('SESSION_NOT_FOUND', `session_id: there is no session "${id}". ${advice}`, {
    field: 'session_id',
  });
}

export function patchSession(
  tx: Tx,
  id: string,
  changes: Partial<SessionRow>,
): Promise<SessionRow> {
  const update = tx.db.updateTable('sessions').set(changes).where('id', '=', id);
  return update.returningAll().executeTakeFirstOrThrow();
}

export function accountOf(reader: Reader, sessionId: string): Promise<SessionAccountRow> {
  const accounts = reader.db.selectFrom('session_accounts').selectAll();
  return accounts.where('session_id', '=', sessionId).executeTakeFirstOrThrow();
}

export async function patchAccount(tx: Tx, sessionId: string, changes: Partial<SessionAccountRow>) {
  const update = tx.db.updateTable('session_accounts').set(changes);
  await update.where('session_id', '=', sessionId).execute();
}

function increased(counts: Counts) {
  return tabulate(COUNT_NAMES, (name) => sql<number>`${sql.ref(name)} + ${counts[name]}`);
}

const increment = compiled((db, values: Counts & { id: string }) =>
  db.updateTable('sessions').set(increased(values)).where('id', '=', values.id),
);

/** Safe in a shared write, and it keeps other writers off the session from the next read on. */
export async function addCounts(tx: Tx, id: string | null, counts: Partial<Counts>): Promise<void> {
  if (id !== null) await increment.send(tx, { ...NO_COUNTS, ...counts, id });
}

const noteCall = compiled((db, values: Counts & { id: string; now: number }) =>
  db
    .updateTable('sessions')
    .set({ ...increased(values), active_at: values.now, expires_at: sql`lease + ${values.now}` })
    .where('id', '=', values.id),
);

/** Counts one call of a tool with what it did. */
export async function countCall(tx: Tx, id: string, counts?: Partial<Counts>): Promise<void> {
  await noteCall.send(tx, { ...NO_COUNTS, ...counts, tool_call_count: 1, id, now: tx.now });
}

/** A call that has been counted is also a retry if the last call of that name failed. */
export async function countIfRetry(tx: Tx, id: string, call: string): Promise<void> {
  const failed = fromJson((await findSession(tx, id))?.failed_calls ?? null) ?? [];
  if (!failed.includes(call)) return;
  await addCounts(tx, id, { tool_retries: 1 });
  await patchSession(tx, id, { failed_calls: toJson(failed.filter((other) => other !== call)) });
}

export async function noteFailedCall(tx: Tx, id: string, call: string): Promise<void> {
  const failed = fromJson((await requireSession(tx, id)).failed_calls);
  if (failed.includes(call)) return;
  await patchSession(tx, id, { failed_calls: toJson([...failed.slice(-99), call]) });
}

/** Oldest first. */
export function claimsOf(reader: Reader, sessionId: string): Promise<ClaimRow[]> {
  const claims = reader.db.selectFrom('claims').selectAll().where('session_id', '=', sessionId);
  return claims.orderBy('started_at').orderBy('task_id').execute();
}

export function heldClaimsOf(reader: Reader, sessionId: string): Promise<ClaimRow[]> {
  const held = reader.db.selectFrom('claims').selectAll().where(IS_HELD);
  return held.where('session_id', '=', sessionId).orderBy('started_at').execute();
}

/** The sessions that are on the plan or have taken one of its tasks. */
export function sessionsOfPlan(reader: Reader, planId: string) {
  const takers = reader.db
    .selectFrom('tasks')
    .innerJoin('claims', 'claims.task_id', 'tasks.id')
    .select('claims.session_id')
    .where('tasks.plan_id', '=', planId);
  return reader.db
    .selectFrom('sessions')
    .where((session) => session.or([session('plan_id', '=', planId), session('id', 'in', takers)]));
}

/** The name that a session works under. */
export function nameOf(session: SessionRow): string {
  return session.worker_id ?? session.opened_as;
}
