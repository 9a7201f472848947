import * as z from 'zod';
import { assertChecksExist } from '../../core/checks/api.ts';
import {
  createTasks,
  findTasks,
  insertPlan,
  requireStep,
  requireTask,
  reserveTaskIds,
  stepIds,
  stepsFrom,
  type TaskDraft,
  taskFields,
  updateTaskStatus,
  viewStep,
} from '../../core/tasks/api.ts';
import type { Context, Tx } from '../../engine/context.ts';
import { name } from '../../engine/fields.ts';
import { toBatonError } from '../../kernel/errors.ts';
import { listSome } from '../../kernel/text.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import { STEP_MOVES, updateSteps } from './step-changes.ts';
import { detachStep, orderSteps } from './step-order.ts';

/** How many steps a reply shows. */
const SHOWN = 30;

export const newStep = z.object({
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
  status: z.enum(STEP_MOVES).optional().meta({ description: 'Default: pending.', unlisted: true }),
  type: name.optional().meta({ description: 'Kept in its context.', unlisted: true }),
  assignee: name.optional().meta({ description: 'Kept in its context.', unlisted: true }),
  notes: z.string().optional().meta({ description: 'Kept in its context.', unlisted: true }),
});
type NewStep = z.output<typeof newStep>;

/** The plan's steps as they are to be: the id of each that it has, and each that is new. */
type Layout = (string | NewStep)[];

/** Makes the new steps, whose indexes in `depends_on` are those of the layout, and puts all in order. */
async function layOut(tx: Tx, planId: string, layout: Layout): Promise<number> {
  const fresh = await reserveTaskIds(
    tx,
    layout.filter((entry) => typeof entry !== 'string').length,
  );
  const ids = layout.map((entry) => (typeof entry === 'string' ? entry : (fresh.shift() ?? '')));
  const drafts: TaskDraft[] = [];
  for (const [index, entry] of layout.entries()) {
    if (typeof entry === 'string') continue;
    const field = `steps[${drafts.length}].depends_on`;
    const dependencies: string[] = [];
    for (const given of (entry.depends_on ?? []).map(String)) {
      const isIndex = /^\d+$/.test(given);
      dependencies.push(
        isIndex ? requireStep(ids, Number(given), field) : (await requireTask(tx, given, field)).id,
      );
    }
    drafts.push({ ...draftOf(entry), task_id: ids[index], dependencies, plan_id: planId });
  }
  if (drafts.length > 0) await createTasks(tx, drafts);
  await orderSteps(tx, planId, ids);
  return ids.length;
}

function draftOf(step: NewStep): TaskDraft {
  const { task, phase, scope, checks, priority, type, assignee, notes } = step;
  const remarks = Object.entries({ type, assignee, notes }).filter(([, text]) => text);
  const context = { ...step.context, ...Object.fromEntries(remarks) };
  return { description: task, phase, scope, checks, priority, context };
}

/** A status that comes with a step is reached as any other is, so `done` runs the checks. */
async function applyStatuses(ctx: Context, planId: string, steps: NewStep[], first: number) {
  const now = await stepsFrom(ctx.store, planId, first, steps.length);
  const updates = steps.flatMap(({ status, notes }, at) =>
    status === undefined || status === now[at]?.status ? [] : { index: first + at, status, notes },
  );
  try {
    await updateSteps(ctx, planId, updates, 'steps');
  } catch (cause) {
    // An agent that took this for a call that changed nothing would make the plan or its steps again.
    const error = toBatonError(cause);
    error.message += ` The steps are saved in ${planId}; set their statuses with memory_steps.`;
    error.details.plan_id = planId;
    throw error;
  }
}

/** Adds steps before the one at `index`, or else at the end. */
export async function addSteps(ctx: Context, planId: string, steps: NewStep[], index?: number) {
  for (const { checks } of steps) await assertChecksExist(ctx, checks, 'steps');
  const { first, total } = await ctx.write(async (tx) => {
    const ids = await stepIds(tx, planId);
    const at = index ?? ids.length;
    if (at !== ids.length) requireStep(ids, at, 'at_index');
    const layout = [...ids.slice(0, at), ...steps, ...ids.slice(at)];
    return { first: at, total: await layOut(tx, planId, layout) };
  });
  await applyStatuses(ctx, planId, steps, first);
  const added = await stepsFrom(ctx.store, planId, first, Math.min(steps.length, SHOWN));
  return { plan_id: planId, added: steps.length, total_steps: total, steps: added };
}

export function moveStep(ctx: Context, planId: string, from: number, to: number) {
  return ctx.write(async (tx) => {
    const ids = await stepIds(tx, planId);
    const id = requireStep(ids, from, 'from_index');
    requireStep(ids, to, 'to_index');
    await orderSteps(tx, planId, ids.toSpliced(from, 1).toSpliced(to, 0, id));
    return { plan_id: planId, ...viewStep(await requireTask(tx, id), to) };
  });
}

/** The task is cancelled by the queue's own rules, and stays on record outside the plan. */
async function dropStep(ctx: Context, task_id: string): Promise<void> {
  const reason = 'It was deleted from its plan.';
  await ctx.call(updateTaskStatus, { task_id, status: 'cancelled', reason });
  await ctx.write((tx) => detachStep(tx, task_id));
}

export async function deleteStep(ctx: Context, planId: string, index: number) {
  const ids = await stepIds(ctx.store, planId);
  const task_id = requireStep(ids, index, 'step_index');
  await dropStep(ctx, task_id);
  return { plan_id: planId, deleted: task_id, total_steps: ids.length - 1 };
}

/** A list that was read with `get` and sent back has its long steps cut short. */
function isSameStep(task: TaskRow, step: NewStep): boolean {
  return [task.description, viewStep(task, 0).task].includes(step.task);
}

/** Puts the listed steps first, and returns the plan's others. */
async function layOutAfresh(tx: Tx, planId: string, steps: NewStep[]): Promise<TaskRow[]> {
  const tasks = await findTasks(tx, await stepIds(tx, planId));
  const others = tasks.sort((one, other) => one.seq - other.seq);
  const layout = steps.map((step) => {
    const index = others.findIndex((task) => isSameStep(task, step));
    return (index === -1 ? undefined : others.splice(index, 1)[0]?.id) ?? step;
  });
  await layOut(tx, planId, [...layout, ...others.map(({ id }) => id)]);
  return others;
}

/** Refuses steps that the plan, or a new one, could not have, before anything else is changed. */
export async function assertStepsFit(ctx: Context, planId: string | null, steps: NewStep[] = []) {
  if (steps.length === 0) return;
  for (const { checks } of steps) await assertChecksExist(ctx, checks, 'steps');
  await ctx.write(async (tx) => {
    const undo = await tx.savepoint();
    await layOutAfresh(tx, planId ?? (await insertPlan(tx, { title: 'Trial' })).id, steps);
    await undo();
  });
}

/**
 * Makes the list the plan's steps. One whose text the plan has already is that step. Of those that the
 * list lacks, only the pending are deleted; any other has work behind it, and goes to the end.
 */
export async function replaceSteps(ctx: Context, planId: string, steps: NewStep[]): Promise<void> {
  for (const { checks } of steps) await assertChecksExist(ctx, checks, 'steps');
  const unlisted = await ctx.write((tx) => layOutAfresh(tx, planId, steps));
  for (const { id, status } of unlisted) if (status === 'queued') await dropStep(ctx, id);
  const kept = unlisted.filter(({ status }) => status !== 'queued').map(({ id }) => id);
  if (kept.length > 0) ctx.warn(`Kept at the end, as they are not pending: ${listSome(kept)}.`);
  // A list that is written afresh calls every step pending, and must not undo what has been done.
  const moves = steps.map((step) =>
    step.status === 'pending' ? { ...step, status: undefined } : step,
  );
  await applyStatuses(ctx, planId, moves, 0);
}
