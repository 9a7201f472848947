import { sql } from 'kysely';
import { perCaller } from '../../engine/caller.ts';
import type { Context, Tx } from '../../engine/context.ts';
import type { Call, Chore } from '../../engine/feature.ts';
import { formatDuration } from '../../kernel/clock.ts';
import { readWorktreeState } from '../../repo/worktree-state.ts';
import { fromJson } from '../../store/json.ts';
import type { ClaimRow } from '../../store/schema/queue.ts';
import { compiled, type Db, type Lookup } from '../../store/sql.ts';
import {
  findClaim,
  IS_HELD,
  type OwnClaim,
  ownClaims,
  patchClaim,
  rememberClaim,
} from './claims.ts';
import { failRun } from './endings.ts';
import { restoreClaim } from './ownership.ts';
import { handBackUnlessVerifying } from './releasing.ts';
import { IDLE_LIMIT } from './rules.ts';
import { lockTask, requireTask } from './tasks.ts';
import { reachableWorktree, trySavingWork } from './work.ts';

const NEVER = Number.POSITIVE_INFINITY;

const lastCall = perCaller(() => ({ at: 0 }));

/** While its checks run, a claim lives by their heartbeat instead of its own lease. */
function overdue(db: Db, now: number) {
  return db
    .selectFrom('claims')
    .selectAll()
    .where(IS_HELD)
    .where('expires_at', '<=', now)
    .where(sql`(select status from tasks where tasks.id = claims.task_id)`, '<>', 'verifying');
}

export const lapseOverdueClaims: Chore = {
  due: overdue,
  async run(ctx) {
    for (const claim of await overdue(ctx.store.db, await ctx.store.now()).execute()) {
      const work = await trySavingWork(ctx, await requireTask(ctx.store, claim.task_id), claim);
      await ctx.write(async (tx) => {
        const current = await overdue(tx.db, tx.now).where('id', '=', claim.id).executeTakeFirst();
        if (!current) return;
        const message = `${claim.worker_id} went silent, and its ${formatDuration(claim.lease)} lease ran out.`;
        const held = { task: await lockTask(tx, claim.task_id), claim: current };
        await failRun(tx, held, {
          cause: 'lapsed',
          problem: { code: 'LEASE_LAPSED', message },
          work,
        });
      });
    }
  },
};

/** Extends a lease, restoring the claim if it had lapsed. Undefined if the claim is over. */
export async function renewClaim(tx: Tx, known: ClaimRow, activeAt = tx.now) {
  const current = await findClaim(tx, known.id);
  if (current?.state === 'lapsed') return (await restoreClaim(tx, current, activeAt))?.claim;
  if (current?.state !== 'held') return undefined;
  const active_at = Math.max(current.active_at, activeAt);
  return patchClaim(tx, current, { expires_at: tx.now + current.lease, active_at });
}

/**
 * A worker's shell claims that have used a tenth of their lease. Newer ones are not worth a write.
 */
const ageingClaimsOf = compiled((db, { workerId, now }: { workerId: string; now: number }) =>
  db
    .selectFrom('claims')
    .selectAll()
    .where(IS_HELD)
    .where('worker_id', '=', workerId)
    .where('holder', '=', 'shell')
    .where(sql`expires_at - lease + lease / 10`, '<', now),
);

/** A shell renews nothing by itself, so its claims live by the calls that name their worker. */
function shellWorkerOf(ctx: Context, call: Call) {
  const { workerId } = call.identity;
  const isShell = workerId !== undefined && ctx.caller.holder === 'shell';
  return isShell ? { workerId, now: call.at } : undefined;
}

export function renewalLookups(ctx: Context, call: Call): Lookup[] {
  const worker = shellWorkerOf(ctx, call);
  return worker ? [ageingClaimsOf.lookup(worker)] : [];
}

/** Any call is a sign of life, for this connection's claims and for those of the worker it names. */
export async function renewOnCall(ctx: Context, call: Call): Promise<void> {
  lastCall(ctx.caller).at = call.at;
  await renewOwnClaims(ctx);

  const worker = shellWorkerOf(ctx, call);
  if (!worker) return;
  // Several agents may share a name, and one must not keep the claim of another, dead one alive.
  const ageing = await ageingClaimsOf(ctx.preflight, worker);
  for (const claim of ageing.filter(({ worktree }) => worktree === ctx.worktree)) {
    if (await showsWorkOn(ctx, call, claim)) await ctx.write((tx) => renewClaim(tx, claim));
  }
}

/**
 * Over a network the answer to a dequeue can be lost. The worker then asks again and moves on, and
 * its calls must not keep alive, for ever, a claim that it has never heard of.
 */
async function showsWorkOn(ctx: Context, call: Call, claim: ClaimRow): Promise<boolean> {
  if (ctx.caller.tokenId === null) return true;
  if (ctx.caller.isStrangerTo(claim.token_id)) return false;
  if (call.operation.name === 'dequeue_task') return false;
  if (call.identity.taskId === claim.task_id) return true;
  const later = ctx.store.db
    .selectFrom('claims')
    .select('id')
    .where('session_id', '=', claim.session_id)
    .where('started_at', '>', claim.started_at);
  return (await later.limit(1).executeTakeFirst()) === undefined;
}

/** Renews this connection's claims as they fall due, for as long as its agent shows signs of life. */
export async function renewOwnClaims(ctx: Context): Promise<void> {
  const claims = ownClaims(ctx.caller);
  if (claims.size === 0) return;
  const now = await ctx.store.now();
  for (const own of claims.values()) {
    if (own.renewAt > now) continue;
    const claim = await findClaim(ctx.store, own.id);
    if (claim?.state !== 'held' && claim?.state !== 'lapsed') {
      own.renewAt = NEVER;
      continue;
    }
    const known = Math.max(claim.active_at, lastCall(ctx.caller).at);
    // Once the claim has lapsed for idleness, only a call or a hook brings it back.
    if (claim.state === 'lapsed' && now - known > IDLE_LIMIT) continue;
    const activeAt = known < now && (await hasWorktreeChanged(ctx, claim, own)) ? now : known;
    if (now - activeAt > IDLE_LIMIT) continue;
    const renewed = await ctx.write((tx) => renewClaim(tx, claim, activeAt));
    if (renewed) rememberClaim(ctx, renewed);
    else own.renewAt = NEVER;
  }
}

async function hasWorktreeChanged(ctx: Context, claim: ClaimRow, own: OwnClaim): Promise<boolean> {
  const worktree = reachableWorktree(ctx, claim);
  const state = worktree && (await readWorktreeState(worktree).catch(() => null));
  if (!state) return false;
  const baseline = fromJson(claim.baseline);
  const before = own.lastState ?? JSON.stringify([baseline?.commit, baseline?.dirty]);
  own.lastState = JSON.stringify([state.commit, state.dirty]);
  return own.lastState !== before;
}

/** A client that goes away leaves nobody to renew its claims, so they return to the queue at once. */
export async function handBackOwnClaims(ctx: Context): Promise<void> {
  if (ctx.caller.holder === 'shell') return;
  for (const { id } of ownClaims(ctx.caller).values()) {
    await handBackUnlessVerifying(ctx, id, 'Its client disconnected.');
  }
}
