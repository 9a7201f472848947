import * as z from 'zod';
import type { Context } from '../../../engine/context.ts';
import { taskId } from '../../../engine/fields.ts';
import { defineOperation } from '../../../engine/operation.ts';
import { refused } from '../../../kernel/errors.ts';
import { oneLine } from '../../../kernel/text.ts';
import type { TaskRow } from '../../../store/schema/queue.ts';
import { assertChecksExist } from '../../checks/api.ts';
import { isHeld } from '../../lifecycle.ts';
import { changeTask } from '../edit.ts';
import { assertOpenForSubtasks, enqueue, exactIds } from '../enqueue.ts';
import { newTask, taskFields } from '../fields.ts';
import { prerequisitesOf } from '../links.ts';
import { requirePlan } from '../plans/records.ts';
import { readinessOf } from '../readiness.ts';
import { requireTask } from '../tasks.ts';
import { stateOf, taskState, taskView, viewTask } from '../views.ts';

export const enqueueTask = defineOperation({
  name: 'enqueue_task',
  description: 'Add a task. Giving a task_id makes a repeat harmless.',
  role: 'agent',
  tool: 'worker',
  input: newTask,
  output: taskState.extend({
    created: z.boolean().describe('False if a task with this id was there already.'),
    ready: z.boolean(),
    reason: z.string().nullable(),
  }),
  async handler(ctx, input) {
    await assertChecksExist(ctx, input.checks);
    return ctx.write(async (tx) => {
      const { task, isNew } = await enqueue(tx, input);
      if (isNew) warnOfCutTitle(ctx, input.title, task);
      const { ready, reason } = (await readinessOf(tx, [task]))(task);
      return { ...stateOf(task), created: isNew, ready, reason };
    });
  },
});

const CLEARABLE = [
  'kind',
  'parent',
  'plan_id',
  'phase',
  'worker_category',
  'gate_dependency',
] as const;
const LISTS = [
  'accept',
  'dependencies',
  'capabilities',
  'scope',
  'checks',
  'labels',
  'spec_refs',
] as const;

export const editTask = defineOperation({
  name: 'edit_task',
  description: 'Change a task. Fields that are left out stay as they are; a list replaces the old.',
  role: 'admin',
  input: z.object({
    task_id: taskId,
    description: newTask.shape.description.optional(),
    ...taskFields,
    add_dependencies: z.array(taskId).default([]).describe('Tasks to wait for as well.'),
    remove_dependencies: z.array(taskId).default([]).describe('Tasks to wait for no longer.'),
    clear: z
      .array(z.enum([...CLEARABLE, ...LISTS]))
      .default([])
      .describe('Fields to empty.'),
    if_version: z
      .int()
      .min(1)
      .optional()
      .describe('Refuse the edit unless the task is still at this version.'),
  }),
  output: taskView,
  async handler(
    ctx,
    { task_id, add_dependencies, remove_dependencies, clear, if_version, ...changes },
  ) {
    await assertChecksExist(ctx, changes.checks);
    return ctx.write(async (tx) => {
      const task = await requireTask(tx, task_id);
      if (if_version !== undefined && if_version !== task.version)
        throw editConflict(task, if_version);
      if (changes.parent !== undefined) {
        const parent = await requireTask(tx, changes.parent, 'parent');
        assertOpenForSubtasks(parent);
        changes.parent = parent.id;
      }
      if (changes.plan_id !== undefined)
        changes.plan_id = (await requirePlan(tx, changes.plan_id)).id;
      if (changes.dependencies || add_dependencies.length + remove_dependencies.length > 0) {
        const own = (await prerequisitesOf(tx, [task.id])).filter((link) => link.kind === 'after');
        const kept = changes.dependencies ?? own.map((link) => link.needs_id);
        const removed = await Promise.all(
          remove_dependencies.map((id) => requireTask(tx, id, 'remove_dependencies')),
        );
        const wanted = [...kept, ...add_dependencies].filter(
          (id) => !removed.some((r) => r.id === id),
        );
        changes.dependencies = await exactIds(tx, wanted);
      }
      const emptied = Object.fromEntries(
        clear.map((field) => [field, LISTS.some((list) => list === field) ? [] : null]),
      );
      const edited = await changeTask(tx, task, { ...changes, ...emptied });
      warnOfCutTitle(ctx, changes.title, edited);
      if (changes.checks && isHeld(task))
        ctx.warn('The current claim keeps the checks it began with.');
      if (edited.asked_version > task.asked_version) warnOfWorkDone(ctx, task);
      return viewTask(edited, (await readinessOf(tx, [edited]))(edited));
    });
  },
});

function warnOfCutTitle(ctx: Context, given: string | undefined, { title }: TaskRow): void {
  if (given === undefined || oneLine(given) === title) return;
  ctx.warn(`The title was cut to ${title.length} characters. Put the rest in the description.`);
}

function editConflict({ id, version, title, description }: TaskRow, expected: number) {
  return refused(
    'EDIT_CONFLICT',
    `${id} is at version ${version}, not ${expected}: somebody has edited it, so nothing was ` +
      `changed. Read it again, and repeat the edit with if_version ${version}.`,
    { task_id: id, version, title, description },
  );
}

function warnOfWorkDone(ctx: Context, task: TaskRow): void {
  if (isHeld(task)) {
    ctx.warn(
      `${task.id} is being worked on. Its worker hears of the edit when it submits its work.`,
    );
  } else if (task.status === 'complete') {
    ctx.warn(
      `${task.id} was completed as it read before. \`baton retry ${task.id}\` has it done again.`,
    );
  }
}
