import { defineFeature, lazy } from '../../engine/feature.ts';

export const knowledge = defineFeature({
  operations: {
    store_memory: async () => (await import('./operations.ts')).remember,
    get_memory: async () => (await import('./operations.ts')).getMemory,
    list_memories: async () => (await import('./operations.ts')).listMemories,
    delete_memory: async () => (await import('./operations.ts')).forget,
    get_document: async () => (await import('./search/documents.ts')).getDocument,
    search: async () => (await import('./operations.ts')).search,
  },
  briefSections: lazy(async () => (await import('./brief-sections.ts')).memorySections),
});
