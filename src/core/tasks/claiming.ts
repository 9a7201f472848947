import { readForBrief } from '../../engine/briefs/compose.ts';
import type { Context, Tx } from '../../engine/context.ts';
import type { BriefSubject } from '../../engine/feature.ts';
import { randomId } from '../../kernel/ids.ts';
import type { Settings } from '../../kernel/settings/index.ts';
import { type Json, toFlag, toJson } from '../../store/json.ts';
import type { Baseline, ClaimRow, TaskRow, WorkerRow } from '../../store/schema/queue.ts';
import { compiled, type Lookup, type Reader } from '../../store/sql.ts';
import { checksFor } from '../checks/api.ts';
import { placeAcceptanceTests } from './acceptance-files.ts';
import { claimsHeldIn, patchClaim, rememberClaim } from './claims.ts';
import { checkoutLookups } from './lookups.ts';
import { moveTask } from './moving.ts';
import { LOCK_FRONT, peekAtQueue, pickTask } from './picking.ts';
import { whyNotClaimable } from './readiness.ts';
import { leaseFor } from './rules.ts';
import { lockTask } from './tasks.ts';
import { readBaseline } from './work.ts';
import { type Applicant, recordWorker } from './workers.ts';

export interface Held {
  task: TaskRow;
  claim: ClaimRow;
}

/** A new claim, with what was read for its brief. */
export interface Claimed extends Held {
  reader: Reader;
}

/** What a claim needs from git, gathered first because no transaction may wait for git. */
export interface ClaimBaseline {
  settings: Settings;
  baseline: Json<Baseline> | null;
  isForChecking?: true;
}

export async function readClaimBaseline(ctx: Context): Promise<ClaimBaseline> {
  const settings = await ctx.settings();
  const baseline = ctx.worktree === null ? null : await readBaseline(ctx.worktree, settings);
  return { settings, baseline };
}

/** Claims the task at the front of the queue for this worker, if there is one. */
export async function claimNext(ctx: Context, applicant: Applicant): Promise<Claimed | undefined> {
  const { worker } = applicant;
  const isOnOffer = async () => (await peekAtQueue(ctx.preflight, worker)) !== undefined;
  // Check for a task first, so that an idle worker does not pay for reading git's state. A remote
  // worker has no such state to read.
  if (ctx.worktree !== null && !(await isOnOffer())) return undefined;
  const claimBaseline = await readClaimBaseline(ctx);
  const take = async (tx: Tx) => {
    const task = await pickTask(tx, worker);
    return task && startClaim(tx, task, applicant, claimBaseline);
  };
  // A claim must see the other claims in its checkout, which takes an exclusive write. Claims with
  // no checkout can be written concurrently.
  const lookups = [LOCK_FRONT, ...claimLookups(ctx)];
  let held = await ctx.write(take, ctx.worktree === null ? 'shared' : 'exclusive', lookups);
  if (!held && ctx.worktree === null && (await isOnOffer())) held = await ctx.write(take);
  return held && handOver(ctx, held);
}

/** Claims one task by name, or says why it cannot be had. */
export async function claimByName(
  ctx: Context,
  wanted: TaskRow,
  applicant: Applicant,
): Promise<Claimed | { reason: string }> {
  const obstacle = await whyNotClaimable(ctx.store, wanted, applicant.worker);
  if (obstacle) return { reason: obstacle };
  const claimBaseline = await readClaimBaseline(ctx);
  const outcome = await ctx.write(async (tx) => {
    const task = await lockTask(tx, wanted.id);
    const reason = await whyNotClaimable(tx, task, applicant.worker);
    return reason ? { reason } : startClaim(tx, task, applicant, claimBaseline);
  });
  return 'claim' in outcome ? handOver(ctx, outcome) : outcome;
}

function claimLookups(ctx: Context): Lookup[] {
  const wanted = ctx.workspace.features.flatMap(({ lookups }) => lookups?.claim?.(ctx) ?? []);
  return [...checkoutLookups(ctx), ...wanted];
}

async function handOver(ctx: Context, held: Held): Promise<Claimed> {
  rememberClaim(ctx, held.claim);
  const reader = await readForBrief(ctx, briefSubjectOf(held));
  await placeAcceptanceTests(ctx, held.claim, reader);
  return { ...held, reader };
}

export function briefSubjectOf({ task, claim }: Held): BriefSubject {
  return { task, claim, planId: task.plan_id, sessionId: claim.session_id };
}

const insertClaim = compiled((db, claim: ClaimRow) =>
  db.insertInto('claims').values({
    id: claim.id,
    task_id: claim.task_id,
    worker_id: claim.worker_id,
    session_id: claim.session_id,
    holder: claim.holder,
    state: claim.state,
    host: claim.host,
    worktree: claim.worktree,
    token_id: claim.token_id,
    baseline: claim.baseline,
    checks: claim.checks,
    shared_checkout: claim.shared_checkout,
    task_version: claim.task_version,
    attempts: claim.attempts,
    lease: claim.lease,
    started_at: claim.started_at,
    active_at: claim.active_at,
    expires_at: claim.expires_at,
  }),
);

/** The caller has locked the task and decided that this worker may have it. */
export async function startClaim(
  tx: Tx,
  queued: TaskRow,
  applicant: Applicant,
  claimBaseline: ClaimBaseline,
): Promise<Held> {
  await recordWorker(tx, applicant);
  const claim = await draftClaim(tx, queued, applicant.worker, claimBaseline);
  const task = await moveTask(tx, queued.id, 'claim', {
    set: { claim_id: claim.id, parked_by: null },
  });
  await insertClaim.send(tx, claim);
  tx.ctx.sessionId = claim.session_id;
  await tx.emit({
    type: 'task.claimed',
    task,
    actor: claim.worker_id,
    data: {
      claim_id: claim.id,
      run: task.retry_count + 1,
      worktree: claim.worktree,
      for_checking: claimBaseline.isForChecking,
    },
  });
  return { task, claim };
}

async function draftClaim(tx: Tx, task: TaskRow, worker: WorkerRow, claimBaseline: ClaimBaseline) {
  const { caller, workspace, worktree } = tx.ctx;
  const { settings, baseline } = claimBaseline;
  const lease = leaseFor(caller.holder, settings.lease_seconds);
  const claim: ClaimRow = {
    id: randomId('claim'),
    task_id: task.id,
    worker_id: worker.id,
    session_id: await workspace.wiring.sessionForClaim(tx, worker, task),
    holder: caller.holder,
    state: 'held',
    host: workspace.host,
    token_id: caller.tokenId,
    worktree,
    baseline,
    checks: toJson(checksFor(settings, task)),
    shared_checkout: toFlag(await joinCheckout(tx, worktree, task.id)),
    task_version: task.version,
    attempts: 0,
    work: null,
    report: null,
    refund: null,
    lease,
    started_at: tx.now,
    active_at: tx.now,
    expires_at: tx.now + lease,
    ended_at: null,
  };
  return claim;
}

/** Marks the claims on other tasks in a checkout as shared, and says whether there were any. */
export async function joinCheckout(tx: Tx, worktree: string | null, taskId: string) {
  const here = await claimsHeldIn(tx, tx.ctx.workspace.host, worktree);
  const others = here.filter((claim) => claim.task_id !== taskId);
  for (const other of others) {
    if (!other.shared_checkout) await patchClaim(tx, other, { shared_checkout: 1 });
  }
  return others.length > 0;
}

/** Points a claim at the worktree where its work is really done, and at what was there before. */
export async function moveClaim(
  ctx: Context,
  claim: ClaimRow,
  worktree: string,
  baseline: Json<Baseline>,
): Promise<ClaimRow> {
  return ctx.write(async (tx) => {
    const shared_checkout = toFlag(await joinCheckout(tx, worktree, claim.task_id));
    return patchClaim(tx, claim, { host: ctx.workspace.host, worktree, baseline, shared_checkout });
  });
}
