import { defineFeature } from '../../engine/feature.ts';
import { answerDecision, approveDecision, rejectDecision } from './answering.ts';
import { answerSections } from './brief-sections.ts';
import { noteClarification, resumeRequester } from './clarifications.ts';
import { settleOverdueDecisions } from './deadlines.ts';
import {
  createEscalation,
  resolveEscalation,
  resumeAskingTask,
  withdrawQuestions,
} from './escalations.ts';
import { getDecision, listDecisions } from './inbox.ts';

export const decisions = defineFeature({
  operations: [
    createEscalation,
    resolveEscalation,
    listDecisions,
    getDecision,
    answerDecision,
    approveDecision,
    rejectDecision,
  ],
  chores: [settleOverdueDecisions],
  reactions: {
    'decision.resolved': resumeAskingTask,
    'task.requeued': withdrawQuestions,
    'task.created': noteClarification,
    'task.edited': noteClarification,
    'task.completed': resumeRequester,
    'task.cancelled': resumeRequester,
  },
  briefSections: answerSections,
});
