import { defineFeature, lazy } from '../../engine/feature.ts';

export const goals = defineFeature({
  operations: {
    get_draft: async () => (await import('./drafts.ts')).getDraft,
  },
  reactions: {
    'decision.resolved': lazy(async () => (await import('./approval.ts')).applyAnswerOnGoal),
    'plan.archived': lazy(async () => (await import('./approval.ts')).shelveGoal),
  },
  lookups: { brief: lazy(async () => (await import('./brief-sections.ts')).goalLookups) },
  briefSections: lazy(async () => (await import('./brief-sections.ts')).goalSections),
});
