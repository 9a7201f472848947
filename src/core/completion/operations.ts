import * as z from 'zod';
import { attachedHandoff, withAttachedHandoff } from '../../engine/attached-handoff.ts';
import type { Context } from '../../engine/context.ts';
import { name, taskId, worktree } from '../../engine/fields.ts';
import type { Identity } from '../../engine/identity.ts';
import { defineOperation } from '../../engine/operation.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type { Waiver } from '../../store/schema/queue.ts';
import type { Lookup } from '../../store/sql.ts';
import { assertChecksExist, selectLatestRun } from '../checks/api.ts';
import { isHandedIn, isHeld } from '../lifecycle.ts';
import {
  type ClaimHints,
  CREDENTIALS_WAIVER,
  cannotBecome,
  checkoutLookups,
  claimArguments,
  findCallersClaim,
  findClaim,
  isRestorable,
  notClaimed,
  patchTask,
  problem,
  requireTask,
  stateOf,
  taskLookups,
  taskState,
} from '../tasks/api.ts';
import { failTask, finishOnce } from './concluding.ts';
import { finishUnclaimed } from './direct.ts';
import { completionResult, presentOutcome } from './outcome.ts';
import { reportFields } from './report.ts';

declare module '../../engine/events.ts' {
  interface EventData {
    'task.waived': { check: string; reason: string };
  }
}

const completionFields = {
  task_id: taskId,
  ...claimArguments,
  ...reportFields,
  handoff: attachedHandoff,
  worktree,
};

function lookUpTask(ctx: Context, { taskId = '' }: Identity): Lookup[] {
  return [...taskLookups(taskId), selectLatestRun.lookup({ taskId }), ...checkoutLookups(ctx)];
}

export const completeTask = defineOperation({
  name: 'complete_task',
  description:
    "Finish your task. Baton runs the project's checks; if it has none, give a passing " +
    'verification. If status comes back verifying, repeat the call. To give up: status failed.',
  role: 'agent',
  tool: 'worker',
  input: z.object({
    ...completionFields,
    status: z.enum(['complete', 'failed']).default('complete').describe('Failed ends this run.'),
    error: problem.optional().describe('Why it failed. With recoverable false, a person is asked.'),
  }),
  output: completionResult,
  lookups: lookUpTask,
  async handler(
    ctx,
    { task_id, worker_id, claim_id, worktree, handoff, status, error, ...report },
  ) {
    const { task, claim } = await findWorkToFinish(ctx, task_id, { worker_id, claim_id });
    if (!claim) throw await notClaimed(ctx.store, task);
    const options = { namedWorktree: worktree, requiresSelfReport: true };
    const outcome = await withAttachedHandoff(ctx, handoff, { taskId: task.id }, () =>
      status === 'failed'
        ? failTask(ctx, { task, claim }, report, error)
        : finishOnce(ctx, { task, claim }, report, options),
    );
    return presentOutcome(ctx, outcome);
  },
});

export const markDone = defineOperation({
  name: 'mark_done',
  description:
    'Complete a task through the same checks as complete_task, claiming it first if nobody has. ' +
    'With no checks and no verification, its evidence is none.',
  role: 'agent',
  input: z.object(completionFields),
  output: completionResult,
  lookups: lookUpTask,
  async handler(ctx, { task_id, worker_id, claim_id, worktree, handoff, ...report }) {
    const { task, claim } = await findWorkToFinish(ctx, task_id, { worker_id, claim_id });
    if (isHandedIn(task)) {
      return presentOutcome(ctx, { task, claim: await findClaim(ctx.store, task.claim_id) });
    }
    const isOwn = claim && (isHeld(task) || isRestorable(task, claim) || claim_id !== undefined);
    if (!isOwn && isHeld(task)) throw await notClaimed(ctx.store, task);
    const options = { namedWorktree: worktree, requiresSelfReport: false };
    const outcome = await withAttachedHandoff(ctx, handoff, { taskId: task.id }, () =>
      isOwn
        ? finishOnce(ctx, { task, claim }, report, options)
        : finishUnclaimed(ctx, task, report),
    );
    return presentOutcome(ctx, outcome);
  },
});

/**
 * The task and the claim that a call means. A connection forgets a claim once it is complete, so a
 * repeated call that names no worker means the claim that completed the task.
 */
async function findWorkToFinish(ctx: Context, taskId: string, hints: ClaimHints) {
  const known = await requireTask(ctx.preflight, taskId);
  const claim = await findCallersClaim(ctx, known, hints);
  if (claim || hints.worker_id !== undefined) return { task: known, claim };
  // The first call may have completed the task since this one began.
  const task = isHeld(known) ? await requireTask(ctx.store, taskId) : known;
  return isHandedIn(task)
    ? { task, claim: await findClaim(ctx.store, task.claim_id) }
    : { task: known, claim };
}

export const waiveCheck = defineOperation({
  name: 'waive_check',
  description: 'Let one task complete without one check. Its evidence is then never verified.',
  role: 'admin',
  input: z.object({
    task_id: taskId,
    check: name.describe(
      'The name of the check; or `credentials`, if what looks like one is none.',
    ),
    reason: z.string().trim().min(1).describe('Why; it is kept with the task.'),
  }),
  output: taskState,
  async handler(ctx, { task_id, check, reason }) {
    if (check !== CREDENTIALS_WAIVER) await assertChecksExist(ctx, [check], 'check');
    return ctx.write(async (tx) => {
      const found = await requireTask(tx, task_id);
      if (found.status === 'complete')
        throw cannotBecome(found, 'given a waiver', 'It needs none.');
      const others = fromJson(found.waivers).filter((waiver) => waiver.check !== check);
      const waivers = toJson<Waiver[]>([...others, { check, reason, by: ctx.actor }]);
      const task = await patchTask(tx, found, { waivers });
      await tx.emit({ type: 'task.waived', task, data: { check, reason } });
      return stateOf(task);
    });
  },
});
