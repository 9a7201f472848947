import { findClaim } from '../../core/tasks/api.ts';
import type { Tx } from '../../engine/context.ts';
import type { DomainEvent, EventHandlers } from '../../engine/events.ts';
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

/** Any other task costs no query here, as claiming and completing are hot paths. */
function forAssessor<Event extends Pick<DomainEvent, 'task'>>(
  react: (tx: Tx, post: AssessorTask, event: Event) => Promise<void>,
) {
  return async (tx: Tx, event: Event): Promise<void> => {
    const { task } = event;
    if (!task?.context.includes('assessment_id')) return;
    const assessment = await findAssessment(tx, String(fromJson(task.context).assessment_id));
    const assessor = assessment?.assessors.find(({ task_id }) => task_id === task.id);
    if (assessment && assessor && isOpen(assessment)) {
      await react(tx, { assessment, assessor, task }, event);
    }
  };
}

/** A claim may be a shared write, so it moves only its own assessor, never the assessment. */
const begin = forAssessor(async (tx, { assessment, assessor }) => {
  if (assessor.status === 'pending') await beginWork(tx, assessment, assessor);
});

const release = forAssessor(async (tx, { assessment, assessor }) => {
  if (assessor.status === 'in_progress') await awaitAgain(tx, assessment, assessor);
});

const abandon = forAssessor(async (tx, { assessor, task }) => {
  if (!isAwaited(assessor)) return;
  const cause = fromJson(task.problem)?.message;
  await giveUp(
    tx,
    assessor,
    'failed',
    `${task.id} was ${task.status}${cause ? `: ${cause}` : '.'}`,
  );
});

/** An assessor follows its task through the queue. */
export const assessorReactions: EventHandlers<Tx> = {
  'task.claimed': begin,
  'task.restored': begin,
  'task.handed_back': release,
  'task.run_failed': release,
  'task.escalated': abandon,
  'task.cancelled': abandon,
  'task.requeued': forAssessor(async (tx, { assessment, assessor }) => {
    if (assessor.status !== 'complete') await awaitAgain(tx, assessment, assessor);
  }),
  'task.completed': forAssessor(takeResultOfTask),
};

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
