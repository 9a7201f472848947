import { defineFeature } from '../../engine/feature.ts';
import { lessonSections } from './lessons.ts';
import { orientationSections } from './orientation.ts';

export const briefs = defineFeature({
  operations: {
    get_brief: async () => (await import('./operations.ts')).getBrief,
  },
  briefSections: async (ctx, subject) => [
    ...(await orientationSections(ctx, subject)),
    ...(await lessonSections(ctx, subject)),
  ],
});
