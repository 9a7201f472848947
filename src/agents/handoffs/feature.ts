import { defineFeature, lazy } from '../../engine/feature.ts';

export const handoffs = defineFeature({
  operations: {
    submit_handoff: async () => (await import('./operations.ts')).submitHandoff,
    validate_handoff: async () => (await import('./operations.ts')).checkHandoff,
    list_handoffs: async () => (await import('./operations.ts')).listHandoffs,
    get_handoff: async () => (await import('./operations.ts')).getHandoff,
  },
  reactions: {
    'decision.resolved': lazy(
      async () => (await import('./escalations.ts')).applyAnswerOnStoppedWork,
    ),
  },
  lookups: { brief: lazy(async () => (await import('./brief-sections.ts')).handoffLookups) },
  briefSections: lazy(async () => (await import('./brief-sections.ts')).handoffBriefSections),
});
