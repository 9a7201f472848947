import { defineFeature } from '../../engine/feature.ts';
import { getTimeline, listAttempts } from './attempts.ts';
import { getDiff } from './diff.ts';
import { getDigest } from './digest.ts';
import { getLane } from './lanes.ts';
import { getTrends } from './trends.ts';

/** The views that the web page needs and a terminal does not. They only read. */
export const board = defineFeature({
  operations: [getLane, getTimeline, listAttempts, getDiff, getDigest, getTrends],
});
