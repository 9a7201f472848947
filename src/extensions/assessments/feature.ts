import type { Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import { defineFeature, lazy } from '../../engine/feature.ts';
import { overdueAssessors } from './overdue.ts';
import type { STEPS } from './tasks.ts';

/** Any other task costs no query and loads no code here, as claiming and completing are hot paths. */
function forAssessor(step: keyof typeof STEPS) {
  return async (tx: Tx, { task }: Pick<DomainEvent, 'task'>): Promise<void> => {
    if (!task?.context.includes('assessment_id')) return;
    const { followTask, STEPS } = await import('./tasks.ts');
    await followTask(tx, task, STEPS[step]);
  };
}

export const assessments = defineFeature({
  operations: {
    start_parallel_assessment: async () =>
      (await import('./operations/start.ts')).startParallelAssessment,
    mark_assessment_started: async () =>
      (await import('./operations/report.ts')).markAssessmentStarted,
    submit_assessment_result: async () =>
      (await import('./operations/report.ts')).submitAssessmentResult,
    mark_assessment_failed: async () =>
      (await import('./operations/report.ts')).markAssessmentFailed,
    check_assessment_completion: async () =>
      (await import('./operations/read.ts')).checkAssessmentCompletion,
    get_pending_assessments: async () =>
      (await import('./operations/read.ts')).getPendingAssessments,
    get_aggregated_assessment: async () =>
      (await import('./operations/read.ts')).getAggregatedAssessment,
    get_assessment_status: async () => (await import('./operations/read.ts')).getAssessmentStatus,
    list_assessments: async () => (await import('./operations/read.ts')).listAssessments,
    write_assessment_documents: async () =>
      (await import('./operations/write.ts')).writeAssessmentDocuments,
  },
  chores: [
    {
      due: overdueAssessors,
      run: lazy(async () => (await import('./progress.ts')).timeOutAssessors),
    },
  ],
  reactions: {
    'task.claimed': forAssessor('begin'),
    'task.restored': forAssessor('begin'),
    'task.handed_back': forAssessor('release'),
    'task.run_failed': forAssessor('release'),
    'task.escalated': forAssessor('abandon'),
    'task.cancelled': forAssessor('abandon'),
    'task.requeued': forAssessor('requeue'),
    'task.completed': forAssessor('complete'),
    'decision.resolved': lazy(async () => (await import('./conclusion.ts')).applyVerdict),
  },
  effects: {
    'assessment.concluded': lazy(
      async () => (await import('./operations/write.ts')).refreshDocuments,
    ),
    'assessment.decided': lazy(
      async () => (await import('./operations/write.ts')).refreshDocuments,
    ),
    'handoff.accepted': lazy(
      async () => (await import('./operations/report.ts')).takeResultOfHandoff,
    ),
  },
});
