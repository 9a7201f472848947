import * as z from 'zod';
import type { Context } from '../../../engine/context.ts';
import { taskId, worktree } from '../../../engine/fields.ts';
import { defineOperation } from '../../../engine/operation.ts';
import { forbidden } from '../../../kernel/errors.ts';
import type { ClaimRow, TaskRow } from '../../../store/schema/queue.ts';
import { openDecisions, resolveDecision } from '../../inbox/api.ts';
import { isHeld } from '../../lifecycle.ts';
import { handBack } from '../endings.ts';
import { TASK_SPENT } from '../escalation.ts';
import { claimArguments, problem } from '../fields.ts';
import { renewClaim } from '../leases.ts';
import { cannotBecome } from '../moving.ts';
import {
  claimOnHeldTask,
  findCallersClaim,
  isRestorable,
  lockHeld,
  notClaimed,
  secureClaim,
} from '../ownership.ts';
import { lockTask, requireTask } from '../tasks.ts';
import {
  blockTask,
  cancellationSet,
  cancelTask,
  requeueTask,
  saveHeldWork,
  withdrawEscalations,
} from '../transitions.ts';
import { stateOf, taskState, taskStatus } from '../views.ts';

export const updateTaskStatus = defineOperation({
  name: 'update_task_status',
  description: 'Block a task, cancel it, or set it queued (hand it back, or unblock it).',
  role: 'agent',
  tool: 'worker',
  input: z.object({
    task_id: taskId,
    status: z
      .enum(['blocked', 'queued', 'cancelled'], {
        error:
          'must be blocked, queued or cancelled. dequeue_task starts a task; complete_task ends one.',
      })
      .describe('The new status.'),
    reason: z.string().optional().describe('Why.'),
    error: problem.optional().meta({ description: 'Why, with a code.', opaque: true }),
    ...claimArguments,
    worktree: worktree.meta({ unlisted: true }),
  }),
  output: taskState.extend({
    cancelled: z.array(z.string()).optional().describe('It, and its unfinished subtasks.'),
  }),
  async handler(ctx, input) {
    const found = await requireTask(ctx.store, input.task_id);
    const reason = input.error?.message ?? input.reason;
    const isRepeat = found.status === input.status && (input.status !== 'blocked' || !reason);
    if (isRepeat) return stateOf(found);
    const claim = await claimOnHeldTask(ctx, found, input);

    const affected =
      input.status === 'cancelled' ? await cancellationSet(ctx.store, found) : [found];
    for (const task of affected) await assertNotAwaitingPerson(ctx, task);
    const saved = await saveHeldWork(ctx, affected);
    return ctx.write(async (tx) => {
      const held = claim && (await lockHeld(tx, claim));
      const task = held?.task ?? (await lockTask(tx, found.id));
      if (input.status === 'cancelled') {
        const cancelled = await cancelTask(tx, task, reason ?? null, saved);
        return { task_id: task.id, status: input.status, cancelled };
      }
      if (input.status === 'blocked') {
        const cause = { ...input.error, code: input.error?.code ?? 'BLOCKED' };
        return stateOf(
          await blockTask(tx, task, { ...cause, message: reason ?? 'No reason given.' }, saved),
        );
      }
      if (held)
        return stateOf(
          await handBack(tx, held, reason ?? 'Handed back.', saved.get(held.claim.id) ?? null),
        );
      if (isHeld(task)) throw await notClaimed(tx, task);
      if (task.status !== 'blocked' && task.status !== 'queued') {
        throw cannotBecome(task, 'queued', 'A person can do that with `baton retry`.');
      }
      return stateOf(await requeueTask(tx, task, reason));
    });
  },
});

/**
 * Refuses to move a task that waits for a person, since that would answer their question for them.
 */
async function assertNotAwaitingPerson(ctx: Context, task: TaskRow): Promise<void> {
  const mayWait = ['blocked', 'escalated', 'in_review'].includes(task.status);
  if (ctx.caller.role === 'admin' || !mayWait) return;
  const decision = (await openDecisions(ctx.store, task.id)).find(({ level }) => level !== 'L1');
  if (!decision) return;
  throw forbidden(
    'NEEDS_PERSON',
    `${task.id} waits for a person to answer ${decision.id}. Take other work with dequeue_task.`,
    { task_id: task.id, decision_id: decision.id },
  );
}

export const logProgress = defineOperation({
  name: 'log_progress',
  description: 'Note progress on a task, for people and for whoever takes it next.',
  role: 'agent',
  tool: 'worker',
  input: z.object({
    task_id: taskId,
    message: z.string().trim().min(1).describe('The note.'),
    worker_id: claimArguments.worker_id.meta({ unlisted: true }),
    claim_id: claimArguments.claim_id.meta({ unlisted: true }),
  }),
  output: taskState,
  async handler(ctx, input) {
    const found = await requireTask(ctx.store, input.task_id);
    const known = await findCallersClaim(ctx, found, input);
    // Anybody may leave a note. A former holder is told if the task has moved on without it.
    const isLive = (claim: ClaimRow) => isHeld(found) || isRestorable(found, claim);
    const claim = known && isLive(known) ? (await secureClaim(ctx, found, known)).claim : undefined;
    return ctx.write(async (tx) => {
      if (claim) await renewClaim(tx, claim);
      const task = await lockTask(tx, found.id);
      const by = { actor: claim?.worker_id, sessionId: claim?.session_id };
      await tx.emit({ type: 'task.progress', task, ...by, data: { message: input.message } });
      return stateOf(task);
    });
  },
});

export const retryTask = defineOperation({
  name: 'retry_task',
  description:
    'Queue a stopped task again with fresh attempts, and settle its escalation. A held task is ' +
    'taken from its worker, or a complete one reopened, only with force.',
  role: 'admin',
  input: z.object({
    task_id: taskId,
    note: z.string().optional().describe('Advice for the next worker, shown in its brief.'),
    force: z.boolean().default(false).describe('Also if the task is held or complete.'),
    if_status: z
      .array(taskStatus)
      .optional()
      .describe('Refuse unless it has one of these statuses.'),
  }),
  output: taskState,
  async handler(ctx, { task_id, note, force, if_status }) {
    const found = await requireTask(ctx.store, task_id);
    const saved = await saveHeldWork(ctx, force ? [found] : []);
    return ctx.write(async (tx) => {
      let task = await lockTask(tx, found.id);
      if (if_status && !if_status.includes(task.status)) {
        throw cannotBecome(task, 'retried', 'It has moved on since you looked; look again.');
      }
      if (!force && (isHeld(task) || task.status === 'complete')) {
        throw cannotBecome(task, 'retried', 'Add --force to queue it again all the same.');
      }
      if (isHeld(task)) {
        const message = `${ctx.actor} took it from its worker.`;
        task = await blockTask(tx, task, { code: 'TAKEN_BACK', message }, saved);
      }
      const spent = (await openDecisions(tx, task.id)).find(({ topic }) => topic === TASK_SPENT);
      if (spent) await resolveDecision(tx, spent, { option: 'retry', answer: note ?? null });
      await withdrawEscalations(tx, task, note ?? 'The task was retried.');
      task = await requeueTask(tx, await lockTask(tx, task.id), note);
      if (note && !spent) await tx.emit({ type: 'task.progress', task, data: { message: note } });
      return stateOf(task);
    });
  },
});
