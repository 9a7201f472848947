import { defineFeature, lazy } from '../../engine/feature.ts';
import { settleOverdueDecisions } from './deadlines.ts';

export const decisions = defineFeature({
  operations: {
    create_escalation: async () => (await import('./escalations.ts')).createEscalation,
    resolve_escalation: async () => (await import('./escalations.ts')).resolveEscalation,
    list_decisions: async () => (await import('./inbox.ts')).listDecisions,
    get_decision: async () => (await import('./inbox.ts')).getDecision,
    answer_decision: async () => (await import('./answering.ts')).answerDecision,
    approve_decision: async () => (await import('./answering.ts')).approveDecision,
    reject_decision: async () => (await import('./answering.ts')).rejectDecision,
  },
  chores: [settleOverdueDecisions],
  reactions: {
    'decision.resolved': lazy(async () => (await import('./escalations.ts')).resumeAskingTask),
    'task.requeued': lazy(async () => (await import('./escalations.ts')).withdrawQuestions),
    'task.created': lazy(async () => (await import('./clarifications.ts')).noteClarification),
    'task.edited': lazy(async () => (await import('./clarifications.ts')).noteClarification),
    'task.completed': lazy(async () => (await import('./clarifications.ts')).resumeRequester),
    'task.cancelled': lazy(async () => (await import('./clarifications.ts')).resumeRequester),
  },
  lookups: { brief: lazy(async () => (await import('./brief-sections.ts')).answerLookups) },
  briefSections: lazy(async () => (await import('./brief-sections.ts')).answerSections),
});
