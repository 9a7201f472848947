import { defineFeature, lazy } from '../../engine/feature.ts';

export const proof = defineFeature({
  operations: {},
  judgeSubmission: lazy(async () => (await import('./judging.ts')).judgeSubmission),
  briefSections: lazy(async () => (await import('./brief-sections.ts')).proofSections),
});
