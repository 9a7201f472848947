import type { Context, Tx } from '../../engine/context.ts';
import { type BatonError, forbidden, missing, refused } from '../../kernel/errors.ts';
import { fromJson, toFlag, toJson } from '../../store/json.ts';
import type { ClaimRow, SavedWork, TaskRow } from '../../store/schema/queue.ts';
import type { Reader } from '../../store/sql.ts';
import { isHeld } from '../lifecycle.ts';
import { type Held, joinCheckout } from './claiming.ts';
import { claimsOn, findClaim, lockClaim, ownClaims, patchClaim, rememberClaim } from './claims.ts';
import { byHolder } from './endings.ts';
import { recountWaits, removeLinks } from './links.ts';
import { moveTask } from './moving.ts';
import { findOverlap, heldScopes } from './scopes.ts';
import { lockTask, requireTask } from './tasks.ts';
import { withdrawEscalations } from './transitions.ts';
import { trySavingWork } from './work.ts';

export interface ClaimHints {
  claim_id?: string | undefined;
  worker_id?: string | undefined;
}

/** A runner's claim belongs to whichever agent it started in that worktree. */
export function isRunnerClaimFor(ctx: Context, claim: ClaimRow): boolean {
  const isHere = claim.host === ctx.workspace.host && claim.worktree === ctx.worktree;
  return claim.holder === 'runner' && claim.worktree !== null && isHere;
}

/** The claim that a call on this task means, whether or not it is still held. */
export async function findCallersClaim(ctx: Context, task: TaskRow, hints: ClaimHints) {
  const claims = await claimsOn(ctx.preflight, task.id);
  const isOwn = (claim: ClaimRow) => !ctx.caller.isStrangerTo(claim.token_id);
  const meant = matchClaim(ctx, task, claims, hints);
  if (!meant || isOwn(meant)) return meant;
  // Workers under different tokens may share a name.
  const own = hints.claim_id === undefined && matchClaim(ctx, task, claims.filter(isOwn), hints);
  if (own) return own;
  if (meant.id !== task.claim_id && hints.claim_id === undefined) return undefined;
  throw forbidden(
    'FORBIDDEN',
    `The claim of ${meant.worker_id} on ${task.id} was not made with your token. Use the token that took the task.`,
    { task_id: task.id },
  );
}

function matchClaim(ctx: Context, task: TaskRow, claims: ClaimRow[], hints: ClaimHints) {
  if (hints.claim_id !== undefined) {
    const named = claims.find((claim) => claim.id === hints.claim_id);
    if (named) return named;
    throw missing(
      'CLAIM_NOT_FOUND',
      `claim_id: ${task.id} has no claim "${hints.claim_id}". Use the one that dequeue_task gave.`,
      { field: 'claim_id' },
    );
  }

  const workerId = hints.worker_id ?? ctx.caller.workerId;
  const own = claims.find((claim) => claim.id === ownClaims(ctx.caller).get(task.id)?.id);
  if (own && (workerId === undefined || own.worker_id === workerId)) return own;

  const lent = claims.find((claim) => isRunnerClaimFor(ctx, claim));
  if (lent) return lent;

  // Agents may share a token, so it identifies a claim only if one of them has had the task.
  const { tokenId } = ctx.caller;
  if (workerId === undefined && tokenId !== null) {
    const made = claims.filter((claim) => claim.token_id === tokenId);
    return made.every((claim) => claim.worker_id === made[0]?.worker_id) ? made[0] : undefined;
  }

  // Each shell command is a new connection, so a shell that names no worker is matched to a claim
  // by its host, and by its worktree or its user.
  const isHere = (claim: ClaimRow) => claim.worktree === ctx.worktree && ctx.worktree !== null;
  const isFromThisShell = (claim: ClaimRow) =>
    ctx.caller.holder === 'shell' &&
    claim.holder === 'shell' &&
    claim.host === ctx.workspace.host &&
    (isHere(claim) || claim.worker_id === ctx.caller.actor);
  const candidates = claims.filter((claim) =>
    workerId === undefined ? isFromThisShell(claim) : claim.worker_id === workerId,
  );
  const nearby = candidates.some(isHere) ? candidates.filter(isHere) : candidates;
  return nearby.find((claim) => claim.id === task.claim_id) ?? nearby[0];
}

/** Laptops sleep and clients restart, so an ended claim is good until somebody else takes the task. */
export function isRestorable(task: TaskRow, claim: ClaimRow): boolean {
  if (task.claim_id !== claim.id) return false;
  if (claim.state === 'lapsed') return task.status === 'queued' || task.status === 'escalated';
  return claim.state === 'handed_back' && task.status === 'queued';
}

/** Returns the claim as held, restoring it at no cost if need be; undefined if it is lost. */
export async function restoreClaim(
  tx: Tx,
  ended: ClaimRow,
  activeAt = tx.now,
): Promise<Held | undefined> {
  const found = await lockTask(tx, ended.task_id);
  const current = (await findClaim(tx, ended.id)) ?? ended;
  if (current.state === 'held') return { task: found, claim: current };
  if (!isRestorable(found, current)) return undefined;
  if (findOverlap(await heldScopes(tx), found.scope)) return undefined;

  // The holder is about to try the checks again, which will show whether a fix is still needed.
  await removeLinks(tx, { task_id: found.id, kind: 'fix' });
  await recountWaits(tx, [found.id]);
  const refund = current.state === 'lapsed' ? { ...fromJson(current.refund), problem: null } : {};
  const task = await moveTask(tx, found.id, 'restore', {
    by: current,
    set: { ...refund, parked_by: null },
  });
  const isShared = await joinCheckout(tx, current.worktree, task.id);
  const claim = await patchClaim(tx, current, {
    state: 'held',
    shared_checkout: toFlag(isShared || current.shared_checkout === 1),
    refund: null,
    ended_at: null,
    active_at: Math.max(current.active_at, activeAt),
    expires_at: tx.now + current.lease,
  });
  if (found.status === 'escalated') await withdrawEscalations(tx, task, 'Its worker came back.');

  await tx.emit({ type: 'task.restored', task, ...byHolder(claim), data: { claim_id: claim.id } });
  return { task, claim };
}

/** The caller's claim, held. If it has been lost, the caller's work is saved and the call refused. */
export async function secureClaim(ctx: Context, task: TaskRow, claim: ClaimRow): Promise<Held> {
  if (claim.state === 'held') return { task, claim };
  const restored = await ctx.write((tx) => restoreClaim(tx, claim));
  if (restored) {
    // Only a connection that was renewing the claim before takes that up again.
    if (ownClaims(ctx.caller).has(task.id)) rememberClaim(ctx, restored.claim);
    return restored;
  }
  throw await claimLost(ctx.store, task, await saveLateWork(ctx, task, claim));
}

/**
 * The caller's claim on a task that somebody holds. A caller that has none is a bystander, such as an
 * orchestrator, unless it names a worker: then it has mistaken the task for its own.
 */
export async function claimOnHeldTask(ctx: Context, task: TaskRow, hints: ClaimHints) {
  if (!isHeld(task)) return undefined;
  const claim = await findCallersClaim(ctx, task, hints);
  if (claim) return (await secureClaim(ctx, task, claim)).claim;
  if (hints.worker_id !== undefined) throw await notClaimed(ctx.store, task);
  return undefined;
}

/**
 * Saves what the worker did after its claim ended. If another claim has since taken over the same
 * checkout, the earlier save is kept, because the files there now hold the successor's work too.
 */
async function saveLateWork(ctx: Context, task: TaskRow, claim: ClaimRow): Promise<ClaimRow> {
  const successor = await findClaim(ctx.store, task.claim_id);
  const isTakenOver = successor?.id !== claim.id && successor?.worktree === claim.worktree;
  if (claim.state === 'completed' || (isTakenOver && claim.work !== null)) return claim;
  const work = await trySavingWork(ctx, task, claim);
  if (!work) return claim;
  return ctx.write((tx) => patchClaim(tx, claim, { work: toJson<SavedWork>(work) }));
}

/**
 * Locks the task and checks that the claim still holds it, in the transaction that relies on that.
 */
export async function lockHeld(tx: Tx, known: ClaimRow): Promise<Held> {
  const task = await lockTask(tx, known.task_id);
  const claim = await lockClaim(tx, known);
  if (claim.state === 'held') return { task, claim };
  const restored = tx.isExclusive ? await restoreClaim(tx, claim) : undefined;
  if (restored) return restored;
  throw await claimLost(tx, task, claim);
}

const ENDINGS: Record<ClaimRow['state'], string> = {
  held: 'ended',
  completed: 'ended with its completion',
  failed: 'ended with a failed run',
  lapsed: 'lapsed',
  handed_back: 'was handed back',
  blocked: 'ended when it was blocked',
  cancelled: 'ended when it was cancelled',
};

async function claimLost(reader: Reader, task: TaskRow, claim: ClaimRow): Promise<BatonError> {
  const work = fromJson(claim.work);
  const saved = work?.ref ?? work?.commit ?? null;
  const sentences = [
    `Your claim on ${task.id} ${ENDINGS[claim.state]}, and ${await describeHolder(reader, task)}.`,
    saved && `Your work is saved at ${saved}.`,
    'Stop working on it, and call dequeue_task.',
  ];
  const details = { task_id: task.id, status: task.status, saved_work: saved };
  return refused('CLAIM_LOST', sentences.filter(Boolean).join(' '), details);
}

export async function notClaimed(reader: Reader, task: TaskRow): Promise<BatonError> {
  const advice = isHeld(task)
    ? 'If that is you, pass that worker_id or the claim_id.'
    : 'Take a task with dequeue_task first.';
  const message = `You have no claim on ${task.id}: ${await describeHolder(reader, task)}. ${advice}`;
  return refused('NOT_CLAIMED', message, { task_id: task.id, status: task.status });
}

async function describeHolder(reader: Reader, task: TaskRow): Promise<string> {
  const holder = isHeld(task) ? await findClaim(reader, task.claim_id) : undefined;
  return holder ? `${holder.worker_id} holds it now` : `the task is ${task.status}`;
}

/** The claim with its task, if it is still held. One that lapsed while its machine slept is restored. */
export async function findHeld(ctx: Context, claimId: string): Promise<Held | undefined> {
  const claim = await findClaim(ctx.store, claimId);
  if (claim?.state === 'lapsed') return ctx.write((tx) => restoreClaim(tx, claim));
  if (claim?.state !== 'held') return undefined;
  return { task: await requireTask(ctx.store, claim.task_id), claim };
}
