import * as z from 'zod';
import { callersOpenSession } from '../../agents/sessions/api.ts';
import { assertChecksExist } from '../../core/checks/api.ts';
import { reportFields } from '../../core/completion/api.ts';
import {
  createTasks,
  requireStep,
  requireTask,
  reserveTaskIds,
  stepIds,
  stepsFrom,
  type TaskDraft,
  taskFields,
  viewStep,
} from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import { name, worktree } from '../../engine/fields.ts';
import { invalidArgument, toBatonError } from '../../kernel/errors.ts';
import { defineActionTool } from './action-tool.ts';
import { currentPlan, planArgument } from './current-plan.ts';
import { changeStep, STEP_MOVES, type StepChange } from './step-changes.ts';

/** How many of the added steps a reply shows. */
const SHOWN = 30;

const stepIndex = z.int().min(0).meta({ description: "The step's position.", hint: 'from 0' });
const status = z.enum(STEP_MOVES).optional().describe('Active claims the step; done checks it.');
const notes = z.string().optional().describe('For whoever follows. If blocked, why.');
const explanation = reportFields.explanation.meta({
  ...reportFields.explanation.meta(),
  unlisted: true,
});

const newStep = z.object({
  task: z.string().trim().min(1).describe('What to do.'),
  phase: name.optional().describe('Its phase within the plan.'),
  depends_on: z
    .array(z.union([z.int().min(0), name]))
    .optional()
    .meta({
      description: 'The indexes, or task ids, of what must be done first.',
      hint: 'indexes',
    }),
  scope: taskFields.scope,
  checks: taskFields.checks.meta({ unlisted: true }),
  priority: taskFields.priority.meta({ unlisted: true }),
  context: taskFields.context.meta({ unlisted: true }),
});

async function addSteps(ctx: Context, planId: string, steps: z.output<typeof newStep>[]) {
  for (const { checks } of steps) await assertChecksExist(ctx, checks, 'steps');
  return ctx.write(async (tx) => {
    const earlier = await stepIds(tx, planId);
    const ids = [...earlier, ...(await reserveTaskIds(tx, steps.length))];
    const drafts: TaskDraft[] = [];
    for (const [at, { task, depends_on = [], ...fields }] of steps.entries()) {
      const field = `steps[${at}].depends_on`;
      const dependencies: string[] = [];
      for (const given of depends_on.map(String)) {
        const isIndex = /^\d+$/.test(given);
        dependencies.push(
          isIndex
            ? requireStep(ids, Number(given), field)
            : (await requireTask(tx, given, field)).id,
        );
      }
      const task_id = ids[earlier.length + at];
      drafts.push({ ...fields, task_id, description: task, dependencies, plan_id: planId });
    }
    await createTasks(tx, drafts);
    const added = await stepsFrom(tx, planId, earlier.length, SHOWN);
    return { plan_id: planId, added: steps.length, total_steps: ids.length, steps: added };
  });
}

type StepUpdate = StepChange & { index: number };

/** In order, stopping at the first that is refused or whose checks are still running. */
async function updateSteps(ctx: Context, planId: string, updates: StepUpdate[], field: string) {
  const ids = await stepIds(ctx.store, planId);
  const changes = updates.map((update) => {
    if (update.status === undefined && update.notes === undefined) {
      throw invalidArgument('status', `is required for step ${update.index}, or else notes.`);
    }
    return { ...update, taskId: requireStep(ids, update.index, field) };
  });
  const steps: ReturnType<typeof viewStep>[] = [];
  for (const { taskId, index, ...change } of changes) {
    await changeStep(ctx, taskId, change).catch((error: unknown) => {
      throw stoppedAt(error, index, steps);
    });
    const task = await requireTask(ctx.store, taskId);
    steps.push(viewStep(task, index));
    if (task.status === 'verifying' && change.status === 'done') {
      const message = 'The checks are still running. Change nothing, and repeat this call.';
      return { steps, message };
    }
  }
  return { steps, message: undefined };
}

function stoppedAt(cause: unknown, index: number, before: { index: number }[]) {
  const error = toBatonError(cause);
  const updated = before.map((step) => step.index);
  Object.assign(error.details, { step_index: index }, updated.length > 0 && { updated });
  if (updated.length > 0) {
    error.message = `Stopped at step ${index}, after updating ${updated.join(', ')}. ${error.message}`;
  }
  return error;
}

export const memorySteps = defineActionTool({
  name: 'memory_steps',
  description:
    "A plan's steps, which are tasks: add(steps), update(step_index, status, notes), " +
    "batch_update(updates). active claims a step; done runs the project's checks.",
  fields: {
    plan_id: planArgument,
    steps: z.array(newStep).min(1).optional().describe('The steps to add, in order.'),
    step_index: stepIndex.optional(),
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
    add: async (ctx, { plan_id }, need) =>
      addSteps(ctx, (await currentPlan(ctx, plan_id)).id, need('steps')),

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
