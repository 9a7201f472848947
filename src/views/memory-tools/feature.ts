import { defineFeature } from '../../engine/feature.ts';

/** The `memory_*` tools: another vocabulary for the same plans, tasks, sessions and knowledge. */
export const memory = defineFeature({
  operations: {
    memory_workspace: async () => (await import('./workspace-tool.ts')).memoryWorkspace,
    memory_plan: async () => (await import('./plan-tool.ts')).memoryPlan,
    memory_steps: async () => (await import('./steps-tool.ts')).memorySteps,
    memory_agent: async () => (await import('./agent-tool.ts')).memoryAgent,
    memory_filesystem: async () => (await import('./filesystem-tool.ts')).memoryFilesystem,
    memory_context: async () => (await import('./context-tool.ts')).memoryContext,
  },
});
