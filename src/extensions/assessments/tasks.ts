import { findClaim } from '../../core/tasks/api.ts';
import type { Tx } from '../../engine/context.ts';
import { isRecord } from '../../kernel/collections.ts';
import { invalidArgument, refused } from '../../kernel/errors.ts';
import { describeProblems, validate } from '../../kernel/validate.ts';
import { fromJson } from '../../store/json.ts';
import type { AssessorRow } from '../../store/schema/assessments.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import { awaitAgain, beginWork, giveUp, recordResult } from './progress.ts';
import { type Assessment, findAssessment, isAwaited, isOpen } from './records.ts';
import { readResult, submission } from './submission.ts';

interface AssessorTask {
  assessment: Assessment;
  assessor: AssessorRow;
  task: TaskRow;
}

type Step = (tx: Tx, post: AssessorTask) => Promise<void>;

/** Takes the step if the task is that of an assessor whose assessment is still open. */
export async function followTask(tx: Tx, task: TaskRow, step: Step): Promise<void> {
  const assessment = await findAssessment(tx, String(fromJson(task.context).assessment_id));
  const assessor = assessment?.assessors.find(({ task_id }) => task_id === task.id);
  if (assessment && assessor && isOpen(assessment)) await step(tx, { assessment, assessor, task });
}

/** What happens to an assessor as its task moves through the queue. */
export const STEPS = {
  /** A claim may be a shared write, so it moves only its own assessor, never the assessment. */
  async begin(tx, { assessment, assessor }) {
    if (assessor.status === 'pending') await beginWork(tx, assessment, assessor);
  },
  async release(tx, { assessment, assessor }) {
    if (assessor.status === 'in_progress') await awaitAgain(tx, assessment, assessor);
  },
  async abandon(tx, { assessor, task }) {
    if (!isAwaited(assessor)) return;
    const cause = fromJson(task.problem)?.message;
    const reason = `${task.id} was ${task.status}${cause ? `: ${cause}` : '.'}`;
    await giveUp(tx, assessor, 'failed', reason);
  },
  async requeue(tx, { assessment, assessor }) {
    if (assessor.status !== 'complete') await awaitAgain(tx, assessment, assessor);
  },
  complete: takeResultOfTask,
} satisfies Record<string, Step>;

/** A worker that has only the worker tools gives its result with the completion. */
async function takeResultOfTask(tx: Tx, { assessor, task }: AssessorTask): Promise<void> {
  const output = fromJson((await findClaim(tx, task.claim_id))?.report ?? null)?.output;
  if (isRecord(output) && output.assessment !== undefined) {
    const given = validate(submission, output.assessment);
    if (!given.ok) throw invalidArgument('output.assessment', describeProblems(given.problems));
    return recordResult(tx, assessor, readResult(given.value, assessor.agent));
  }
  if (assessor.result !== null) return;
  throw refused(
    'ASSESSMENT_REQUIRED',
    `${task.id} has no result yet. Send it to submit_assessment_result or \`baton assess submit\`, ` +
      'or give it as output.assessment, and complete the task again.',
    { task_id: task.id },
  );
}
