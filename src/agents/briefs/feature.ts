import { defineFeature } from '../../engine/feature.ts';
import { lessonLookups } from '../sessions/api.ts';
import { fieldOf, lessonSections } from './lessons.ts';
import { orientationSections } from './orientation.ts';

export const briefs = defineFeature({
  operations: {
    get_brief: async () => (await import('./operations.ts')).getBrief,
  },
  lookups: { brief: (_ctx, subject) => lessonLookups(fieldOf(subject)) },
  briefSections: async (ctx, subject, reader) => [
    ...(await orientationSections(ctx, subject)),
    ...(await lessonSections(ctx, subject, reader)),
  ],
});
