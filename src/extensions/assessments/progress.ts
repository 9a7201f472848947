import { isFinished, isHeld } from '../../core/lifecycle.ts';
import { cancelTask, findTask } from '../../core/tasks/api.ts';
import type { Context, Tx } from '../../engine/context.ts';
import { formatDuration } from '../../kernel/clock.ts';
import { toJson } from '../../store/json.ts';
import type { AssessorResult, AssessorRow } from '../../store/schema/assessments.ts';
import { refreshAssessment } from './conclusion.ts';
import { overdueAssessors } from './overdue.ts';
import { type Assessment, isAwaited, patchAssessor, requireAssessment } from './records.ts';
import { timeToBegin } from './starting.ts';

type Step = Partial<AssessorRow> & Pick<AssessorRow, 'status'>;

/** Every change to an assessor passes through here, so the assessment's own status keeps up. */
async function move(tx: Tx, assessor: AssessorRow, step: Step): Promise<void> {
  const hasEnded = !isAwaited({ ...assessor, ...step });
  const ending = hasEnded ? { ended_at: tx.now, deadline: null } : { ended_at: null };
  await patchAssessor(tx, assessor, { reason: null, ...ending, ...step });
  const { assessment_id, agent } = assessor;
  const data = { assessment_id, agent, status: step.status };
  await tx.emit({ type: 'assessment.progressed', data });
  await refreshAssessment(tx, await requireAssessment(tx, assessment_id), hasEnded);
}

/** Starts an assessor's time limit. An assessor that had failed or timed out gets another try. */
export async function beginWork(tx: Tx, assessment: Assessment, assessor: AssessorRow) {
  if (assessor.status === 'complete' || assessor.status === 'in_progress') return;
  const deadline = tx.now + assessment.time_limit;
  await move(tx, assessor, { status: 'in_progress', started_at: tx.now, deadline });
}

export async function awaitAgain(tx: Tx, assessment: Assessment, assessor: AssessorRow) {
  const deadline = tx.now + timeToBegin(assessment, assessor);
  await move(tx, assessor, { status: 'pending', started_at: null, deadline });
}

/** A second result replaces the first; the same one again changes nothing. */
export async function recordResult(tx: Tx, assessor: AssessorRow, given: AssessorResult) {
  const result = toJson<AssessorResult>(given);
  if (result === assessor.result) return;
  await move(tx, assessor, { status: 'complete', result });
  const task = assessor.task_id === null ? undefined : await findTask(tx, assessor.task_id);
  if (!task || isFinished(task) || isHeld(task)) return;
  await cancelTask(tx, task, 'Its result was submitted without it.', new Map());
}

export async function giveUp(
  tx: Tx,
  assessor: AssessorRow,
  status: 'failed' | 'timed_out',
  reason: string,
): Promise<void> {
  if (assessor.status === status && assessor.reason === reason) return;
  await move(tx, assessor, { status, reason });
}

/** The task is left as it is: a result that comes late still counts, until a person has decided. */
export function timeOutAssessors(ctx: Context): Promise<void> {
  return ctx.write(async (tx) => {
    for (const assessor of await overdueAssessors(tx.db, tx.now).orderBy('position').execute()) {
      const assessment = await requireAssessment(tx, assessor.assessment_id);
      const reason =
        assessor.status === 'pending'
          ? `Nobody began it within ${formatDuration(timeToBegin(assessment, assessor))}.`
          : `No result came within ${formatDuration(assessment.time_limit)} of its start.`;
      await giveUp(tx, assessor, 'timed_out', reason);
    }
  });
}
