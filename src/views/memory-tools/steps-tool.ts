import * as z from 'zod';
import { callersOpenSession } from '../../agents/sessions/api.ts';
import { reportFields } from '../../core/completion/api.ts';
import { worktree } from '../../engine/fields.ts';
import { defineActionTool } from './action-tool.ts';
import { currentPlan, planArgument } from './current-plan.ts';
import { STEP_MOVES, updateSteps } from './step-changes.ts';
import { addSteps, deleteStep, moveStep, newStep } from './step-list.ts';

const position = z.int().min(0).optional();
const stepIndex = z.int().min(0).meta({ description: "The step's position.", hint: 'from 0' });
const status = z.enum(STEP_MOVES).optional().describe('Active claims the step; done checks it.');
const notes = z.string().optional().describe('For whoever follows. If blocked, why.');
const explanation = reportFields.explanation.meta({
  ...reportFields.explanation.meta(),
  unlisted: true,
});

export const memorySteps = defineActionTool({
  name: 'memory_steps',
  description:
    "A plan's steps, which are tasks: add(steps), update(step_index, status, notes), " +
    'insert(at_index, steps), delete(step_index), move(from_index, to_index), ' +
    "batch_update(updates). active claims a step; done runs the project's checks.",
  fields: {
    plan_id: planArgument,
    steps: z.array(newStep).min(1).optional().describe('The steps to add, in order.'),
    step: newStep.optional().meta({ description: 'One step, in place of steps.', unlisted: true }),
    step_index: stepIndex.optional(),
    at_index: position.describe('Where the first inserted step goes.'),
    from_index: position.describe('The step to move.'),
    to_index: position.describe('Its index afterwards.'),
    status,
    notes,
    explanation,
    updates: z
      .array(z.object({ index: stepIndex, status, notes, explanation }))
      .min(1)
      .optional()
      .describe('The changes to make, in order.'),
    worktree,
  },
  actions: {
    add: async (ctx, { plan_id, step }, need) =>
      addSteps(ctx, (await currentPlan(ctx, plan_id)).id, step ? [step] : need('steps')),

    async insert(ctx, { plan_id, step, step_index }, need) {
      const { id } = await currentPlan(ctx, plan_id);
      return addSteps(ctx, id, step ? [step] : need('steps'), step_index ?? need('at_index'));
    },

    delete: async (ctx, { plan_id }, need) =>
      deleteStep(ctx, (await currentPlan(ctx, plan_id)).id, need('step_index')),

    async move(ctx, { plan_id, step_index }, need) {
      const { id } = await currentPlan(ctx, plan_id);
      return moveStep(ctx, id, step_index ?? need('from_index'), need('to_index'));
    },

    async update(ctx, { plan_id, status, notes, explanation, worktree }, need) {
      callersOpenSession(ctx);
      const { id } = await currentPlan(ctx, plan_id);
      const update = { index: need('step_index'), status, notes, explanation, worktree };
      const { steps, message } = await updateSteps(ctx, id, [update], 'step_index');
      return { plan_id: id, ...steps[0], message };
    },

    async batch_update(ctx, { plan_id, worktree }, need) {
      callersOpenSession(ctx);
      const { id } = await currentPlan(ctx, plan_id);
      const updates = need('updates').map((update) => ({ ...update, worktree }));
      return { plan_id: id, ...(await updateSteps(ctx, id, updates, 'updates')) };
    },
  },
});
