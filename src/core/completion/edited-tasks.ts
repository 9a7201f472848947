import type { Tx } from '../../engine/context.ts';
import { clip } from '../../kernel/text.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type { ClaimRow, TaskProblem, TaskRow } from '../../store/schema/queue.ts';
import { ATTEMPTS_PER_RUN, lockHeld, patchClaim, patchTask } from '../tasks/api.ts';

const DESCRIPTION_IN_REFUSAL = 3000;

/** Whether the task has been changed to ask for something that its worker has not been told. */
export function hasChangedUnder(claim: ClaimRow, task: TaskRow): boolean {
  return claim.task_version < task.asked_version;
}

/** Tells the worker what is asked now. That is no fault of its own, and costs no attempt. */
export async function refuseOutdatedWork(tx: Tx, known: ClaimRow): Promise<TaskProblem> {
  const { task, claim } = await lockHeld(tx, known);
  const problem = {
    code: 'TASK_CHANGED',
    message:
      `${task.id} was edited while it was being worked on. Bring the work in line with what it ` +
      'asks now, and submit it again.',
  };
  await patchClaim(tx, claim, { task_version: task.version, expires_at: tx.now + claim.lease });
  await patchTask(tx, task, { problem: toJson(problem) });
  return {
    ...problem,
    message: `${problem.message} It now reads:\n${clip(task.description, DESCRIPTION_IN_REFUSAL)}`,
    task_id: task.id,
    title: task.title,
    kind: task.kind,
    scope: fromJson(task.scope),
    status: task.status,
    attempts_left: ATTEMPTS_PER_RUN - task.attempts,
  };
}
