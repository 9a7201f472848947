import { defineFeature } from '../../engine/feature.ts';
import { memorySections } from './brief-sections.ts';
import { forget, getMemory, listMemories, remember, search } from './operations.ts';

export const knowledge = defineFeature({
  operations: [remember, getMemory, listMemories, forget, search],
  briefSections: memorySections,
});
