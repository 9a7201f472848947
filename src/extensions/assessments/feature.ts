import { defineFeature } from '../../engine/feature.ts';
import { applyVerdict } from './conclusion.ts';
import {
  checkAssessmentCompletion,
  getAggregatedAssessment,
  getAssessmentStatus,
  getPendingAssessments,
  listAssessments,
} from './operations/read.ts';
import {
  markAssessmentFailed,
  markAssessmentStarted,
  submitAssessmentResult,
  takeResultOfHandoff,
} from './operations/report.ts';
import { startParallelAssessment } from './operations/start.ts';
import { refreshDocuments, writeAssessmentDocuments } from './operations/write.ts';
import { timeOutAssessors } from './progress.ts';
import { assessorReactions } from './tasks.ts';

export const assessments = defineFeature({
  operations: [
    startParallelAssessment,
    markAssessmentStarted,
    submitAssessmentResult,
    markAssessmentFailed,
    checkAssessmentCompletion,
    getPendingAssessments,
    getAggregatedAssessment,
    getAssessmentStatus,
    listAssessments,
    writeAssessmentDocuments,
  ],
  chores: [timeOutAssessors],
  reactions: { ...assessorReactions, 'decision.resolved': applyVerdict },
  effects: {
    'assessment.concluded': refreshDocuments,
    'assessment.decided': refreshDocuments,
    'handoff.accepted': takeResultOfHandoff,
  },
});
