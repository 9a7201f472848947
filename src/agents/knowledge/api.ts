export { knowledgeRoot } from './files.ts';
export { type MemoryDraft, memoryFiles, readMemory, storeMemory } from './memories.ts';
export { forget, getMemory, listMemories, remember, search } from './operations.ts';
