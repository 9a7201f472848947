import { defineFeature, lazy } from '../../engine/feature.ts';
import { timeOutAssessors } from './progress.ts';
import { assessorReactions } from './tasks.ts';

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
  chores: [timeOutAssessors],
  reactions: {
    ...assessorReactions,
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
