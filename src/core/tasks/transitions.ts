import type { Context, Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type { ClaimState, SavedWork, TaskProblem, TaskRow } from '../../store/schema/queue.ts';
import type { Reader } from '../../store/sql.ts';
import { openDecisions, withdrawDecision } from '../inbox/api.ts';
import {
  type ImportedStatus,
  isFinished,
  isHeld,
  TRANSITIONS,
  type Transition,
} from '../lifecycle.ts';
import { findClaim } from './claims.ts';
import { endClaim } from './endings.ts';
import { escalateExhaustedTask, TASK_SPENT } from './escalation.ts';
import { recountDependents } from './links.ts';
import { cannotBecome, moveTask } from './moving.ts';
import { findTasks, lockTask, patchTask, type TaskColumns, withDescendants } from './tasks.ts';
import { trySavingWork } from './work.ts';

/** Saved work by claim, gathered before the transaction that ends those claims. */
export type WorkByClaim = ReadonlyMap<string, SavedWork | null>;

/** Call this before blocking or cancelling tasks that may be held, as git cannot run in a write. */
export async function saveHeldWork(ctx: Context, tasks: readonly TaskRow[]): Promise<WorkByClaim> {
  const saved = new Map<string, SavedWork | null>();
  for (const task of tasks.filter(isHeld)) {
    const claim = await findClaim(ctx.store, task.claim_id);
    if (claim) saved.set(claim.id, await trySavingWork(ctx, task, claim));
  }
  return saved;
}

async function endAnyClaim(tx: Tx, task: TaskRow, state: ClaimState, saved: WorkByClaim) {
  const claim = isHeld(task) ? await findClaim(tx, task.claim_id) : undefined;
  return claim && endClaim(tx, { task, claim }, state, saved.get(claim.id) ?? null, {});
}

/** Takes the task out of the queue until it is requeued. Its worker is free for other work. */
export async function blockTask(tx: Tx, open: TaskRow, problem: TaskProblem, saved: WorkByClaim) {
  if (!TRANSITIONS.block.from.includes(open.status)) {
    throw cannotBecome(open, 'blocked', 'A person can queue it again with `baton retry`.');
  }
  const claim = await endAnyClaim(tx, open, 'blocked', saved);
  const task = await moveTask(tx, open.id, 'block', { set: { problem: toJson(problem) } });
  const data = { claim_id: claim?.id ?? null, problem };
  await tx.emit({ type: 'task.blocked', task, sessionId: claim?.session_id, data });
  return task;
}

/** Queues a task that nobody holds. One that had run out of runs, or was finished, starts afresh. */
export async function requeueTask(tx: Tx, stopped: TaskRow, note: string | null = null) {
  if (stopped.status === 'queued') return stopped;
  if (isHeld(stopped)) throw cannotBecome(stopped, 'queued', 'Its worker must hand it back.');
  const [transition, changes] = WAYS_BACK[stopped.status] ?? AFRESH;
  // Why a task was cancelled is no failure for its next brief to tell of.
  const cleared = stopped.status === 'cancelled' && { problem: null };
  // With no latest claim, an old holder's late call cannot take the task back.
  const task = await moveTask(tx, stopped.id, transition, {
    set: { ...changes, ...cleared, claim_id: null },
  });
  if (isFinished(stopped)) await recountDependents(tx, task.id);
  const data = { from: stopped.status, note, landed_commit: stopped.landed_commit ?? undefined };
  await tx.emit({ type: 'task.requeued', task, data });
  if (stopped.status !== 'cancelled') return task;
  await restoreSubtasks(tx, task, note);
  return lockTask(tx, task.id);
}

type WayBack = [Transition, TaskColumns];

const WAYS_BACK: Partial<Record<TaskRow['status'], WayBack>> = {
  blocked: ['unblock', { problem: null }],
  in_review: ['send_back', { evidence: null }],
};

const AFRESH: WayBack = [
  'retry',
  {
    attempts: 0,
    retry_count: 0,
    failed_by: toJson([]),
    evidence: null,
    completed_at: null,
    landed_commit: null,
  },
];

/** The task and those of its subtasks, at any depth, that cancelling it would also cancel. */
export async function cancellationSet(reader: Reader, task: TaskRow) {
  const family = await findTasks(reader, await withDescendants(reader, [task.id]));
  const open = family.filter(({ status }) => TRANSITIONS.cancel.from.includes(status));
  return open.sort((a, b) => a.seq - b.seq);
}

/** Cancels the task with its unfinished subtasks, and returns all their ids. */
export async function cancelTask(tx: Tx, root: TaskRow, reason: string | null, saved: WorkByClaim) {
  if (root.status === 'complete') throw cannotBecome(root, 'cancelled', 'Add a task to undo it.');
  const doomed = await cancellationSet(tx, root);
  const problem =
    reason === null ? null : toJson<TaskProblem>({ code: 'CANCELLED', message: reason });
  for (const open of doomed) {
    await endAnyClaim(tx, open, 'cancelled', saved);
    const task = await moveTask(tx, open.id, 'cancel', { set: { problem } });
    await recountDependents(tx, task.id);
    await withdrawEscalations(tx, task, 'The task was cancelled.');
    const along_with = task.id === root.id ? undefined : root.id;
    await tx.emit({ type: 'task.cancelled', task, data: { reason, along_with } });
  }
  return doomed.map(({ id }) => id);
}

/** Queues the subtasks that were cancelled along with the task, and none that was dropped by itself. */
async function restoreSubtasks(tx: Tx, root: TaskRow, note: string | null): Promise<void> {
  for (const task of await findTasks(tx, await withDescendants(tx, [root.id]))) {
    if (task.status !== 'cancelled') continue;
    const latest = await tx.db
      .selectFrom('events')
      .select('data')
      .where('task_id', '=', task.id)
      .where('type', '=', 'task.cancelled')
      .orderBy('id', 'desc')
      .limit(1)
      .executeTakeFirst();
    if (latest && fromJson(latest.data).along_with === root.id) await requeueTask(tx, task, note);
  }
}

export async function withdrawEscalations(tx: Tx, task: TaskRow, reason: string): Promise<void> {
  for (const decision of await openDecisions(tx, task.id)) {
    if (decision.kind === 'escalation') await withdrawDecision(tx, decision, reason);
  }
}

/** Carries out a person's answer on a task that had no runs left. */
export async function applyAnswerOnSpentTask(tx: Tx, event: DomainEvent<'decision.resolved'>) {
  const { topic, option, answer } = event.data;
  if (topic !== TASK_SPENT || event.task?.status !== 'escalated') return;
  if (option === 'cancel') {
    await cancelTask(tx, event.task, answer, new Map());
  } else if (option === 'fail') {
    const task = await moveTask(tx, event.task.id, 'abandon');
    await tx.emit({ type: 'task.abandoned', task, data: { reason: answer ?? 'Left failed.' } });
  } else {
    await requeueTask(tx, event.task, answer);
  }
}

/** Records where complete work was merged. The status does not change: complete is not merged. */
export async function markLanded(tx: Tx, taskId: string, commit: string): Promise<TaskRow> {
  const task = await patchTask(tx, await lockTask(tx, taskId), { landed_commit: commit });
  await tx.emit({ type: 'task.landed', task, data: { commit } });
  return task;
}

export async function markUnlanded(tx: Tx, taskId: string, reason: string): Promise<void> {
  const task = await patchTask(tx, await lockTask(tx, taskId), { landed_commit: null });
  await tx.emit({ type: 'task.unlanded', task, data: { reason } });
}

/** Puts a queued task before a person, because Baton has found that no agent will get it done. */
export async function escalateTask(tx: Tx, id: string, problem: TaskProblem): Promise<TaskRow> {
  const task = await moveTask(tx, id, 'escalate', { by: 'baton' });
  await escalateExhaustedTask(tx, task, problem);
  return task;
}

/** Gives a task that nobody has worked on here the status that its tracker now has for it. */
export async function importStatus(
  tx: Tx,
  before: TaskRow,
  status: ImportedStatus,
  problem: TaskProblem | undefined,
): Promise<void> {
  const isComplete = status === 'complete';
  const task = await moveTask(tx, before.id, `import_${status}`, {
    set: {
      problem: problem ? toJson(problem) : null,
      evidence: isComplete ? 'none' : null,
      completed_at: isComplete ? tx.now : null,
      // A tracker's word is not about work that was sent back here, which must not land by it.
      ...(isComplete && { result_commit: null, submission_id: null }),
      // With no latest claim, an old holder's late call cannot take the task back.
      claim_id: null,
    },
  });
  await recountDependents(tx, task.id);
  await tx.emit({ type: 'task.status_imported', task, data: { from: before.status, to: status } });
}
