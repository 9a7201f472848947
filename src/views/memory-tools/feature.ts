import { defineFeature } from '../../engine/feature.ts';
import { memoryAgent } from './agent-tool.ts';
import { memoryContext } from './context-tool.ts';
import { memoryFilesystem } from './filesystem-tool.ts';
import { memoryPlan } from './plan-tool.ts';
import { memorySteps } from './steps-tool.ts';
import { memoryWorkspace } from './workspace-tool.ts';

/** The `memory_*` tools: another vocabulary for the same plans, tasks, sessions and knowledge. */
export const memory = defineFeature({
  operations: [
    memoryWorkspace,
    memoryPlan,
    memorySteps,
    memoryAgent,
    memoryFilesystem,
    memoryContext,
  ],
});
