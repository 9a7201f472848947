import { finishUnclaimed, markDone, presentOutcome } from '../../core/completion/api.ts';
import { isHandedIn, isHeld } from '../../core/lifecycle.ts';
import {
  claimByName,
  describeWorker,
  findClaim,
  isRestorable,
  requireStep,
  requireTask,
  stepIds,
  updateTaskStatus,
  viewStep,
} from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import { invalidArgument, refused, toBatonError } from '../../kernel/errors.ts';
import { fromJson } from '../../store/json.ts';
import type { ClaimRow, TaskRow } from '../../store/schema/queue.ts';

export const STEP_MOVES = ['pending', 'active', 'done', 'blocked'] as const;

export interface StepChange {
  status?: (typeof STEP_MOVES)[number] | undefined;
  notes?: string | undefined;
  explanation?: string | undefined;
  /** The worktree that the call named. */
  worktree?: string | undefined;
}

type StepUpdate = StepChange & { index: number };

/** In order, stopping at the first that is refused or whose checks are still running. */
export async function updateSteps(
  ctx: Context,
  planId: string,
  updates: StepUpdate[],
  field: string,
) {
  const ids = await stepIds(ctx.store, planId);
  const changes = updates.map((update) => {
    if (update.status === undefined && update.notes === undefined) {
      throw invalidArgument('status', `is required for step ${update.index}, or else notes.`);
    }
    return { ...update, taskId: requireStep(ids, update.index, field) };
  });
  const steps: ReturnType<typeof viewStep>[] = [];
  for (const { taskId, index, ...change } of changes) {
    await changeStep(ctx, taskId, change).catch((error: unknown) => {
      throw stoppedAt(error, index, steps);
    });
    const task = await requireTask(ctx.store, taskId);
    steps.push(viewStep(task, index));
    if (task.status === 'verifying' && change.status === 'done') {
      const message = 'The checks are still running. Change nothing, and repeat this call.';
      return { steps, message };
    }
  }
  return { steps, message: undefined };
}

function stoppedAt(cause: unknown, index: number, before: { index: number }[]) {
  const error = toBatonError(cause);
  const updated = before.map((step) => step.index);
  Object.assign(error.details, { step_index: index }, updated.length > 0 && { updated });
  if (updated.length > 0) {
    error.message = `Stopped at step ${index}, after updating ${updated.join(', ')}. ${error.message}`;
  }
  return error;
}

/** Moves a step by the queue's own operations, so it meets the same rules and checks as any task. */
async function changeStep(ctx: Context, taskId: string, change: StepChange): Promise<void> {
  const { status, notes, explanation, worktree } = change;
  const task = await requireTask(ctx.store, taskId);
  const latest = await findClaim(ctx.store, task.claim_id);
  // Sessions may share a connection and a name, so only the claim's session says whose it is.
  const isOwn =
    latest?.session_id === ctx.sessionId && (isHeld(task) || isRestorable(task, latest));
  const claim_id = isOwn ? latest.id : undefined;
  const isAnothers = latest !== undefined && isHeld(task) && !isOwn;
  // Anybody may report that a step is blocked, as an orchestrator does.
  if (isAnothers && status !== undefined && status !== 'blocked') throw heldByAnother(latest);

  const task_id = task.id;
  if (status === 'done') {
    if (isOwn || isHandedIn(task)) {
      await ctx.call(markDone, { task_id, claim_id, notes, explanation, worktree });
    } else await presentOutcome(ctx, await finishUnclaimed(ctx, task, { notes, explanation }));
    return;
  }
  if (status === 'blocked') {
    const isRepeat = task.status === 'blocked' && fromJson(task.problem)?.message === notes;
    if (!isRepeat) await ctx.call(updateTaskStatus, { task_id, claim_id, status, reason: notes });
    return;
  }
  if (status === 'pending')
    await ctx.call(updateTaskStatus, { task_id, claim_id, status: 'queued' });
  if (status === 'active' && !isHeld(task)) await claimStep(ctx, task);
  if (notes !== undefined) await leaveNote(ctx, task_id, notes);
}

async function claimStep(ctx: Context, found: TaskRow): Promise<void> {
  if (found.status === 'blocked' && found.waits === 0) {
    await ctx.call(updateTaskStatus, { task_id: found.id, status: 'queued' });
  }
  const applicant = await describeWorker(ctx.store, { id: ctx.actor }, await ctx.store.now());
  const outcome = await claimByName(ctx, await requireTask(ctx.store, found.id), applicant);
  if ('reason' in outcome) throw refused('TASK_NOT_READY', outcome.reason, { task_id: found.id });
}

/** Writes the note directly. `log_progress` would restore the claim on a step just handed back. */
function leaveNote(ctx: Context, taskId: string, message: string): Promise<void> {
  return ctx.write(async (tx) => {
    await tx.emit({
      type: 'task.progress',
      task: await requireTask(tx, taskId),
      data: { message },
    });
  });
}

function heldByAnother({ task_id, worker_id, session_id }: ClaimRow) {
  return refused(
    'NOT_CLAIMED',
    `${task_id} is held by ${worker_id} in session ${session_id}. If that is you, pass that ` +
      'session_id. Otherwise take another step.',
    { task_id },
  );
}
