import { defineFeature } from '../../engine/feature.ts';

/** The views that the web page needs and a terminal does not. They only read. */
export const board = defineFeature({
  operations: {
    get_lane: async () => (await import('./lanes.ts')).getLane,
    get_timeline: async () => (await import('./attempts.ts')).getTimeline,
    list_attempts: async () => (await import('./attempts.ts')).listAttempts,
    get_diff: async () => (await import('./diff.ts')).getDiff,
    get_digest: async () => (await import('./digest.ts')).getDigest,
    get_trends: async () => (await import('./trends.ts')).getTrends,
  },
});
