import type { Tx } from '../../engine/context.ts';
import { clip, oneLine } from '../../kernel/text.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type {
  ClaimRow,
  ClaimState,
  Evidence,
  SavedWork,
  TaskProblem,
  TaskRow,
} from '../../store/schema/queue.ts';
import type { ReviewerKind } from '../../store/schema/reviews.ts';
import { compiled } from '../../store/sql.ts';
import type { Held } from './claiming.ts';
import { patchClaim } from './claims.ts';
import { escalateExhaustedTask } from './escalation.ts';
import type { FailureCause } from './events.ts';
import type { Usage } from './fields.ts';
import { releaseDependents } from './links.ts';
import { moveTask } from './moving.ts';
import { ATTEMPTS_PER_RUN, afterFailedRun } from './rules.ts';
import { NO_SCOPE, unparkBehind } from './scopes.ts';
import type { TaskColumns } from './tasks.ts';

const closeClaim = compiled((db, { id, state, work, report, ended_at }: ClaimRow) =>
  db.updateTable('claims').set({ state, work, report, ended_at }).where('id', '=', id),
);

/** Ends the claim only. Whoever calls this also gives the task its next status. */
export async function endClaim(
  tx: Tx,
  { task, claim }: Held,
  state: ClaimState,
  work: SavedWork | null,
  report: Record<string, unknown>,
): Promise<ClaimRow> {
  const ended: ClaimRow = {
    ...claim,
    state,
    work: work && toJson<SavedWork>(work),
    report: toJson(report),
    ended_at: tx.now,
  };
  await closeClaim.send(tx, ended);
  if (task.scope !== NO_SCOPE) await unparkBehind(tx, { claimId: claim.id });
  return ended;
}

/** The part of an event that puts it down to the claim's worker and session. */
export function byHolder(claim: ClaimRow) {
  return { actor: claim.worker_id, sessionId: claim.session_id };
}

function summariseProblem(problem: TaskProblem): string {
  return clip(oneLine(problem.message), 300);
}

export interface Completion {
  evidence: Evidence;
  work: SavedWork | null;
  submissionId?: string | undefined;
  outsideScope: string[];
  report: Record<string, unknown> & { notes?: string | undefined; usage?: Usage | undefined };
}

/** Only the completion module calls this, once it has decided on the evidence. */
export async function completeClaim(tx: Tx, held: Held, completion: Completion): Promise<Held> {
  const { work, report } = completion;
  const claim = await endClaim(tx, held, 'completed', work, report);
  const set = { ...resultOf(completion), completed_at: tx.now };
  const task = await moveTask(tx, claim.task_id, 'complete', { by: claim, set });
  await releaseDependents(tx, task);
  const data = describeResult(claim, completion);
  await tx.emit({ type: 'task.completed', task, claim, ...byHolder(claim), data });
  return { task, claim };
}

function resultOf({ evidence, work, submissionId, report }: Completion): TaskColumns {
  return {
    evidence,
    ...(submissionId && { submission_id: submissionId }),
    notes: report.notes ?? null,
    result_commit: work?.commit ?? null,
    // Earlier work may have finished landing just after it was sent back.
    landed_commit: null,
    problem: null,
  };
}

function describeResult(claim: ClaimRow, { evidence, work, outsideScope, report }: Completion) {
  return {
    claim_id: claim.id,
    evidence,
    files_changed: work?.files.length ?? 0,
    outside_scope: outsideScope.slice(0, 50),
    usage: report.usage,
  };
}

/** Ends the claim as a completion does, and frees its worker. The task's dependents go on waiting. */
export async function holdForReview(
  tx: Tx,
  held: Held,
  completion: Completion,
  review: { reason: string; reviewers: ReviewerKind[] },
): Promise<Held> {
  const { work, report } = completion;
  const claim = await endClaim(tx, held, 'completed', work, report);
  const set = resultOf(completion);
  const task = await moveTask(tx, claim.task_id, 'hold_for_review', { by: claim, set });
  const data = { ...describeResult(claim, completion), ...review };
  await tx.emit({ type: 'task.in_review', task, claim, ...byHolder(claim), data });
  return { task, claim };
}

/** Completes a task that was in review. What its worker did and used was counted when it was held. */
export async function completeApproved(tx: Tx, { claim }: Held, outsideScope: string[]) {
  const task = await moveTask(tx, claim.task_id, 'approve', { set: { completed_at: tx.now } });
  await releaseDependents(tx, task);
  const work = fromJson(claim.work);
  const completion = { evidence: task.evidence ?? 'none', work, outsideScope, report: {} };
  const data = { ...describeResult(claim, completion), reviewed: true as const };
  await tx.emit({ type: 'task.completed', task, claim, ...byHolder(claim), data });
  return task;
}

/** Spends one attempt. The last of a run's attempts ends the run. Returns the attempts left. */
export async function spendAttempt(tx: Tx, held: Held, failure: Omit<Failure, 'cause'>) {
  const { problem } = failure;
  const attempt = held.task.attempts + 1;
  const task = await moveTask(tx, held.task.id, 'refuse', {
    by: held.claim,
    set: { attempts: attempt, problem: toJson(problem) },
  });
  const claim = await patchClaim(tx, held.claim, {
    attempts: held.claim.attempts + 1,
    expires_at: tx.now + held.claim.lease,
  });
  const data = { claim_id: claim.id, attempt, reason: summariseProblem(problem) };
  await tx.emit({ type: 'task.refused', task, ...byHolder(claim), data });
  const attemptsLeft = ATTEMPTS_PER_RUN - attempt;
  if (attemptsLeft > 0) return { task, attemptsLeft };
  const failed = await failRun(tx, { task, claim }, { ...failure, cause: 'checks' });
  return { task: failed, attemptsLeft: 0 };
}

export interface Failure {
  cause: FailureCause;
  problem: TaskProblem;
  work: SavedWork | null;
  notes?: string | undefined;
  usage?: Usage | undefined;
}

/** Ends a run: the task goes back with a higher priority, or to a person if its runs are spent. */
export async function failRun(tx: Tx, held: Held, failure: Failure): Promise<TaskRow> {
  const { cause, problem, work, notes, usage } = failure;
  const state = cause === 'lapsed' ? 'lapsed' : 'failed';
  const claim = await endClaim(tx, held, state, work, { cause, problem, notes, usage });
  if (cause === 'lapsed') {
    const { priority, attempts, retry_count, failed_by } = held.task;
    await patchClaim(tx, claim, { refund: toJson({ priority, attempts, retry_count, failed_by }) });
  }
  const { isSpent, changes } = afterFailedRun(
    held.task,
    claim.worker_id,
    problem.recoverable !== false,
  );
  const task = await moveTask(tx, claim.task_id, isSpent ? 'fail_last_run' : 'fail_run', {
    by: claim,
    set: { ...changes, problem: toJson(problem), notes: notes ?? held.task.notes },
  });
  const data = {
    claim_id: claim.id,
    cause,
    run: task.retry_count,
    reason: summariseProblem(problem),
    usage,
  };
  await tx.emit({ type: 'task.run_failed', task, ...byHolder(claim), data });
  if (task.status === 'escalated') await escalateExhaustedTask(tx, task, problem);
  return task;
}

/** Returns the task to the queue at no cost. */
export async function handBack(tx: Tx, held: Held, reason: string, work: SavedWork | null) {
  const claim = await endClaim(tx, held, 'handed_back', work, { reason });
  const task = await moveTask(tx, claim.task_id, 'hand_back', { by: claim });
  const data = { claim_id: claim.id, reason };
  await tx.emit({ type: 'task.handed_back', task, ...byHolder(claim), data });
  return task;
}
