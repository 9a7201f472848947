import * as z from 'zod';
import { name, taskId } from '../../../engine/fields.ts';
import { defineOperation } from '../../../engine/operation.ts';
import { integrationFields } from '../operations.ts';

const revertRequest = z.object({
  task_id: taskId,
  reason: z
    .string()
    .trim()
    .min(1)
    .max(8000)
    .optional()
    .describe('Why, for the commit and for whoever does the task again.'),
  with_dependents: z
    .boolean()
    .default(false)
    .describe('Also take out the landed tasks that depend on it.'),
  into: name
    .optional()
    .describe('The branch to take it out of. Default: the one that it landed on.'),
  remote: integrationFields.remote,
});
export type RevertRequest = z.output<typeof revertRequest>;

const revertResult = z.object({
  task_id: z.string(),
  outcome: z.enum(['reverted', 'handed_to_agent', 'already_reverted']),
  branch: z.string(),
  commit: z.string().nullable().describe('Null if Baton made none.'),
  revert_task: z.string().nullable().describe('The task for an agent to finish the revert.'),
  reason: z.string().nullable().describe('Why that takes an agent.'),
  reverted: z.array(z.string()).describe('The tasks that are queued to be done afresh.'),
  waiting: z.array(z.string()).describe('Their other dependents, which keep their work and wait.'),
});
export type RevertResult = z.output<typeof revertResult>;

export const revertWork = defineOperation({
  name: 'revert_work',
  description:
    "Take a task's landed work out again with a checked commit, and queue the task afresh. " +
    'A conflict or a failing check goes to an agent.',
  role: 'admin',
  input: revertRequest,
  output: revertResult,
  handler: async (ctx, input) => (await import('./reverting.ts')).revert(ctx, input),
});
