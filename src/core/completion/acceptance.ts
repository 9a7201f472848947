import * as z from 'zod';
import type { Tx } from '../../engine/context.ts';
import type { Judgement } from '../../engine/feature.ts';
import { BatonError, refused } from '../../kernel/errors.ts';
import { scopeMatcher } from '../../kernel/globs.ts';
import type { WriteMode } from '../../store/engines/engine.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type { ClaimRow, Evidence, SavedWork, TaskRow } from '../../store/schema/queue.ts';
import type { SubmissionRow } from '../../store/schema/submissions.ts';
import type { Reader } from '../../store/sql.ts';
import {
  acceptanceTestsOf,
  cannotBecome,
  claimsOn,
  completeApproved,
  completeClaim,
  createTasks,
  enqueue,
  type Held,
  holdForReview,
  lockClaim,
  lockHeld,
  lockTask,
  type NewTask,
  patchClaim,
  readinessOf,
  storeSubmission,
} from '../tasks/api.ts';
import type { Report } from './report.ts';

/** Work that is offered as complete, with what its worker says about it. */
export interface Offer {
  claim: ClaimRow;
  /** Null if the work was done out of Baton's sight. */
  submission: SubmissionRow | null;
  work: SavedWork | null;
  report: Report;
}

/** A plain completion touches only its own rows and counters, so many can commit side by side. */
export function writeModeFor(task: TaskRow, report: Report): WriteMode {
  const mayAddTasks = report.spawned_tasks?.length || hasEarlierRound(task);
  return mayAddTasks || task.context !== '{}' ? 'exclusive' : 'shared';
}

function hasEarlierRound(task: TaskRow): boolean {
  return task.result_commit !== null;
}

/** Completes a locked task and adds its follow-ups, both or neither. A second call changes nothing. */
export async function acceptWork(
  tx: Tx,
  task: TaskRow,
  offer: Offer,
  evidence: Evidence,
  { hold, reviewers = ['person'] }: Pick<Judgement, 'hold' | 'reviewers'> = {},
): Promise<Held> {
  const { work, report } = offer;
  const submissionId = offer.submission?.id;
  const current = await lockClaim(tx, offer.claim);
  if (current.state === 'completed') return { task, claim: current };
  const held = current.state === 'held' ? { task, claim: current } : await lockHeld(tx, current);
  await assertNothingAwaited(tx, held.task);
  if (offer.submission) await storeSubmission(tx, offer.submission);

  // Baton put the acceptance tests there, wherever the scope ends.
  const given = (await acceptanceTestsOf(tx, task.id)).map(({ path }) => path);
  const outsideScope = filesOutsideScope(held, work).filter((path) => !given.includes(path));
  const { spawned_tasks = [], ...said } = report;
  if (hold !== undefined) {
    await rehearseFollowUps(tx, task, spawned_tasks);
    const kept = { ...report, outside_scope: outsideScope };
    const completion = { evidence, work, submissionId, outsideScope, report: kept };
    return holdForReview(tx, held, completion, { reason: hold, reviewers });
  }
  const spawned =
    spawned_tasks.length === 0 && hasEarlierRound(task)
      ? await addHeldFollowUps(tx, task, await claimsOn(tx, task.id))
      : await addFollowUps(tx, task, spawned_tasks);
  const stored = { ...said, spawned, outside_scope: outsideScope };
  return completeClaim(tx, held, { evidence, work, submissionId, outsideScope, report: stored });
}

/** Completes a task that was in review, and adds the follow-ups that were held with its work. */
export async function approveHeldWork(tx: Tx, task: TaskRow): Promise<TaskRow> {
  await assertNothingAwaited(tx, task);
  const claims = await claimsOn(tx, task.id);
  const claim = claims.find(({ id }) => id === task.claim_id);
  if (!claim) throw cannotBecome(task, 'approved', 'No work on it has been submitted.');
  const spawned = await addHeldFollowUps(tx, task, [claim, ...claims]);
  const { spawned_tasks: _added, ...said } = fromJson(claim.report) ?? {};
  await patchClaim(tx, claim, { report: toJson<Record<string, unknown>>({ ...said, spawned }) });
  const { outside_scope } = heldReport.parse(said);
  return completeApproved(tx, { task, claim }, outside_scope);
}

const heldReport = z.object({
  spawned_tasks: z.array(z.custom<NewTask>()).default([]),
  /** Present once the work has been accepted. */
  spawned: z.array(z.string()).optional(),
  outside_scope: z.array(z.string()).default([]),
});

/**
 * The follow-ups that wait for an approval, given a task's claims with the latest first. An agent that
 * mends work which was sent back need not name them again.
 */
export function pendingFollowUps(claims: readonly ClaimRow[]): NewTask[] {
  for (const claim of claims.filter(({ state }) => state === 'completed')) {
    const { spawned, spawned_tasks } = heldReport.parse(fromJson(claim.report) ?? {});
    if (spawned || spawned_tasks.length > 0) return spawned_tasks;
  }
  return [];
}

async function addFollowUps(tx: Tx, task: TaskRow, drafts: readonly NewTask[]): Promise<string[]> {
  const spawned: string[] = [];
  for (const draft of drafts) {
    const plan_id = draft.plan_id ?? task.plan_id ?? undefined;
    const followUp = await enqueue(tx, { ...draft, plan_id });
    spawned.push(followUp.task.id);
  }
  // A follow-up that is a subtask of this very task would leave it complete with work outstanding.
  if (spawned.length > 0) await assertNothingAwaited(tx, await lockTask(tx, task.id));
  return spawned;
}

/** Refuses follow-ups that could not be added, while their author is still there to mend them. */
async function rehearseFollowUps(tx: Tx, task: TaskRow, drafts: readonly NewTask[]): Promise<void> {
  if (drafts.length === 0) return;
  const undo = await tx.savepoint();
  await addFollowUps(tx, task, drafts);
  await undo();
}

/** The queue has moved on since they were named. One that no longer fits is added blocked. */
async function addHeldFollowUps(tx: Tx, task: TaskRow, claims: readonly ClaimRow[]) {
  const spawned: string[] = [];
  for (const draft of pendingFollowUps(claims)) {
    const undo = await tx.savepoint();
    try {
      spawned.push(...(await addFollowUps(tx, task, [draft])));
    } catch (error) {
      if (!(error instanceof BatonError) || error.kind === 'unavailable') throw error;
      await undo();
      spawned.push(await addUnlinked(tx, task, draft, error.message));
    }
  }
  return spawned;
}

async function addUnlinked(tx: Tx, task: TaskRow, draft: NewTask, why: string): Promise<string> {
  const message = `was named by ${task.id}, and its links no longer fit (${why})`;
  const links = { dependencies: [], parent: undefined, plan_id: task.plan_id ?? undefined };
  const problem = { code: 'LINKS_LOST', message };
  const [id = ''] = await createTasks(tx, [{ ...draft, ...links, status: 'blocked', problem }]);
  tx.ctx.warn(`${id} ${message}. It is blocked until \`baton retry ${id}\`.`);
  return id;
}

/** Subtasks or dependencies may have been added to the task while it was held. */
export async function assertNothingAwaited(reader: Reader, task: TaskRow): Promise<void> {
  if (task.waits === 0) return;
  const waiting = { ...task, status: 'queued' as const };
  const { prerequisites, reason } = (await readinessOf(reader, [waiting]))(waiting);
  if (!prerequisites.some((link) => link.is_unmet && link.kind !== 'fix')) return;
  const advice =
    task.status === 'in_review'
      ? 'Approve it after them, or send it back.'
      : 'Hand it back with update_task_status; it is offered again after them.';
  throw refused('TASK_NOT_READY', `${task.id} ${reason}, so it cannot be complete yet. ${advice}`, {
    task_id: task.id,
  });
}

/** In a shared checkout nobody can tell whose change a file is, so nothing is inferred. */
function filesOutsideScope({ task, claim }: Held, work: SavedWork | null): string[] {
  const scope = fromJson(task.scope);
  if (scope.length === 0 || claim.shared_checkout || !work) return [];
  const isInScope = scopeMatcher(scope);
  return work.files.filter((path) => !isInScope(path));
}
