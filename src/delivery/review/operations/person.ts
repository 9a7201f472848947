import * as z from 'zod';
import { requireTask } from '../../../core/tasks/api.ts';
import type { Context } from '../../../engine/context.ts';
import { name, taskId } from '../../../engine/fields.ts';
import { defineOperation } from '../../../engine/operation.ts';
import { givenComments } from '../comments.ts';
import { giveVerdict, type Ruling } from '../verdicts.ts';
import { presentVerdict, verdictResult } from '../views.ts';

const verdictFields = z.object({
  task_id: taskId,
  submission_id: name
    .optional()
    .describe('The submission that you read. The verdict is refused if there is a later one.'),
  task_version: z
    .int()
    .min(1)
    .optional()
    .describe('The version of the task that you read. It is refused after a later edit.'),
  summary: z.string().trim().max(8000).default('').describe('What you have to say about it all.'),
  comments: givenComments,
});

export const approveWork = defineOperation({
  name: 'approve_work',
  description: 'Approve work that waits for review. Its task is then complete.',
  role: 'admin',
  input: verdictFields,
  output: verdictResult,
  handler: (ctx, input) => rule(ctx, 'approve', input),
});

export const reviseWork = defineOperation({
  name: 'revise_work',
  description:
    'Send work back with comments, at no cost in attempts. It may be in review, complete or landed.',
  role: 'admin',
  input: verdictFields.refine(({ summary, comments }) => summary !== '' || comments.length > 0, {
    path: ['summary'],
    error: 'is needed unless there are comments, so that the agent knows what to change.',
  }),
  output: verdictResult,
  handler: (ctx, input) => rule(ctx, 'revise', input),
});

async function rule(
  ctx: Context,
  verdict: Ruling['verdict'],
  { task_id, submission_id, task_version, ...words }: z.output<typeof verdictFields>,
) {
  const task = await requireTask(ctx.store, task_id);
  const seen = { submissionId: submission_id, taskVersion: task_version };
  return presentVerdict(await giveVerdict(ctx, task, { verdict, by: 'person', ...words, ...seen }));
}
