import { defineFeature } from '../../engine/feature.ts';
import { lessonSections } from './lessons.ts';
import { getBrief } from './operations.ts';
import { orientationSections } from './orientation.ts';

export const briefs = defineFeature({
  operations: [getBrief],
  briefSections: async (ctx, subject) => [
    ...(await orientationSections(ctx, subject)),
    ...(await lessonSections(ctx, subject)),
  ],
});
