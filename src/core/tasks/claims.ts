import { type SqlBool, sql } from 'kysely';
import { perCaller } from '../../engine/caller.ts';
import type { Context, Tx } from '../../engine/context.ts';
import { fromJson } from '../../store/json.ts';
import { type ClaimRow, HELD } from '../../store/schema/queue.ts';
import { compiled, lockingRows, type Reader } from '../../store/sql.ts';

export const IS_HELD = sql.raw<SqlBool>(HELD);

export const selectClaim = compiled((db, { id }: { id: string }) =>
  db.selectFrom('claims').selectAll().where('id', '=', id),
);

export const selectClaimForUpdate = compiled((db, { id }: { id: string }, kind) =>
  lockingRows(db.selectFrom('claims').selectAll().where('id', '=', id), kind),
);

export const selectClaimsOn = compiled((db, { taskId }: { taskId: string }) =>
  db.selectFrom('claims').selectAll().where('task_id', '=', taskId).orderBy('started_at', 'desc'),
);

export const selectHeldIn = compiled((db, { host, worktree }: { host: string; worktree: string }) =>
  db
    .selectFrom('claims')
    .selectAll()
    .where(IS_HELD)
    .where('worktree', '=', worktree)
    .where('host', '=', host),
);

export async function findClaim(reader: Reader, id: string | null): Promise<ClaimRow | undefined> {
  return id === null ? undefined : (await selectClaim(reader, { id }))[0];
}

/** The claim as it stands, kept from other shared writers. Lock its task first. */
export async function lockClaim(tx: Tx, known: ClaimRow): Promise<ClaimRow> {
  return (await selectClaimForUpdate(tx, known))[0] ?? known;
}

/** The latest first. */
export function claimsOn(reader: Reader, taskId: string): Promise<ClaimRow[]> {
  return selectClaimsOn(reader, { taskId });
}

export function heldClaims(reader: Reader): Promise<ClaimRow[]> {
  return reader.db.selectFrom('claims').selectAll().where(IS_HELD).orderBy('expires_at').execute();
}

export async function claimsHeldIn(reader: Reader, host: string, worktree: string | null) {
  return worktree === null ? [] : selectHeldIn(reader, { host, worktree });
}

export function patchClaim(tx: Tx, claim: ClaimRow, changes: Partial<ClaimRow>): Promise<ClaimRow> {
  return tx.db
    .updateTable('claims')
    .set(changes)
    .where('id', '=', claim.id)
    .returningAll()
    .executeTakeFirstOrThrow();
}

/** What a connection remembers of a claim that it made. */
export interface OwnClaim {
  id: string;
  /** When to look at the lease next; never, once the claim is known to be over. */
  renewAt: number;
  /** The worktree as last seen, to tell whether the agent is still changing it. */
  lastState?: string;
}

/** By task. A connection remembers its latest claim on each, so that a late call is recognised. */
export const ownClaims = perCaller(() => new Map<string, OwnClaim>());

export function rememberClaim(ctx: Context, claim: ClaimRow): void {
  const renewAt = claim.expires_at - (claim.lease * 2) / 3;
  const claims = ownClaims(ctx.caller);
  claims.set(claim.task_id, { ...claims.get(claim.task_id), id: claim.id, renewAt });
}

/**
 * Call this when the task is complete: it cannot be claimed again, so no late call can conflict.
 */
export function forgetClaim(ctx: Context, claim: ClaimRow): void {
  ownClaims(ctx.caller).delete(claim.task_id);
}

/** The claims whose work a new try may build on, the latest first: those since the last revert. */
export async function claimsSinceRevert(reader: Reader, taskId: string): Promise<ClaimRow[]> {
  const claims = await claimsOn(reader, taskId);
  const end = claims.findIndex((claim) => fromJson(claim.work)?.reverted);
  return end === -1 ? claims : claims.slice(0, end);
}
