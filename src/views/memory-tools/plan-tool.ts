import * as z from 'zod';
import { actAsSession, findProfile, listSessions } from '../../agents/sessions/api.ts';
import {
  addPlanNote,
  archivePlan,
  countTasks,
  createPlan,
  latestPlanNotes,
  listPlans,
  stepsFrom,
  updatePlan,
  viewPlan,
  type viewStep,
} from '../../core/tasks/api.ts';
import { attachedHandoff } from '../../engine/attached-handoff.ts';
import type { Context } from '../../engine/context.ts';
import { name } from '../../engine/fields.ts';
import { type Listing, readPage } from '../../engine/paging.ts';
import { isoTime } from '../../kernel/clock.ts';
import { blocks, bullets } from '../../kernel/markdown.ts';
import { clip, oneLine } from '../../kernel/text.ts';
import type { PlanRow } from '../../store/schema/queue.ts';
import { defineActionTool, paging, pick } from './action-tool.ts';
import { currentPlan, planArgument } from './current-plan.ts';
import { assertStepsFit, newStep, replaceSteps } from './step-list.ts';

const LATEST = 5;

async function planOverview(ctx: Context, plan: PlanRow) {
  const notes = await latestPlanNotes(ctx.store, plan.id, LATEST);
  const { total, sessions } = await ctx.call(listSessions, { plan_id: plan.id, limit: LATEST });
  return {
    ...(await viewPlan(ctx.store, plan)),
    notes: notes.map(({ at, actor, note }) => ({ at: isoTime(at), actor, note: clip(note, 400) })),
    total_sessions: total,
    sessions,
  };
}

/** A page of the plan's steps. The first also has the plan, with its latest notes and sessions. */
async function planState(ctx: Context, plan: PlanRow, limit: number, cursor: string | undefined) {
  const head = cursor === undefined ? await planOverview(ctx, plan) : { plan_id: plan.id };
  const steps: Listing<ReturnType<typeof viewStep>> = {
    count: () => countTasks(ctx.store, { planId: plan.id }),
    read: ([first = 0], most) => stepsFrom(ctx.store, plan.id, first, most),
  };
  const page = await readPage(ctx, { limit, cursor, beside: head }, steps, (step) => step);
  return { ...head, steps: page.items, next_cursor: page.next_cursor };
}

interface PlanAims {
  description?: string | undefined;
  goals?: string[] | undefined;
  success_criteria?: string[] | undefined;
}

/**
 * Goals and criteria are lists in the description, which every brief of the plan carries. Each replaces
 * only its own list. Undefined if nothing is to change.
 */
function describePlan(before: string, { description, goals, success_criteria }: PlanAims) {
  if ((description ?? goals ?? success_criteria) === undefined) return undefined;
  let text = description ?? before;
  const lists: string[] = [];
  for (const [title, items] of Object.entries({
    Goals: goals,
    'Success criteria': success_criteria,
  })) {
    const list = new RegExp(`(?:^|(?<!\\n)\\n+)(${title}:(?:\\n- .*)+)`);
    const kept = (list.exec(text) ?? list.exec(before))?.[1];
    const given = items?.length ? `${title}:\n${bullets(items.map(oneLine))}` : '';
    lists.push(items ? given : (kept ?? ''));
    text = text.replace(list, '');
  }
  return blocks(text.trim(), ...lists);
}

async function withSteps(
  ctx: Context,
  plan: { plan_id: string },
  steps: z.output<typeof newStep>[] | undefined,
) {
  if (steps === undefined) return plan;
  await replaceSteps(ctx, plan.plan_id, steps);
  return planState(ctx, await currentPlan(ctx, plan.plan_id), 50, undefined);
}

export const memoryPlan = defineActionTool({
  name: 'memory_plan',
  description:
    'Plans: create(title, description), get (with steps), list, update (steps replaces them), add_note(note), ' +
    'archive (writes its difficulty profile).',
  fields: {
    plan_id: planArgument,
    title: name.optional().describe("The plan's name."),
    description: z.string().optional().describe('What it is for.'),
    phase: name.optional().describe('The phase that it is in.'),
    goals: z.array(z.string()).optional().describe('Kept in its description.'),
    success_criteria: z.array(z.string()).optional().describe('Kept in its description.'),
    steps: z
      .array(newStep.meta({ opaque: true }))
      .optional()
      .meta({ description: "All of the plan's steps.", hint: 'as memory_steps' }),
    note: z.string().trim().min(1).optional().describe('For all who work on the plan.'),
    status: listPlans.input.shape.status,
    handoff: attachedHandoff,
    ...paging,
  },
  actions: {
    async create(ctx, input, need) {
      const description = describePlan('', input);
      await assertStepsFit(ctx, null, input.steps);
      const plan = await ctx.call(createPlan, {
        title: need('title'),
        description,
        ...pick(input, 'phase'),
      });
      return withSteps(ctx, plan, input.steps);
    },

    get: async (ctx, { plan_id, limit = 50, cursor }) =>
      planState(ctx, await currentPlan(ctx, plan_id), limit, cursor),

    list: (ctx, input) => ctx.call(listPlans, pick(input, 'status', 'limit', 'cursor')),

    async update(ctx, input) {
      const { id, description } = await currentPlan(ctx, input.plan_id);
      await assertStepsFit(ctx, id, input.steps);
      const edits = { ...input, description: describePlan(description, input) };
      const changes = pick(edits, 'title', 'description', 'phase', 'handoff');
      return withSteps(ctx, await ctx.call(updatePlan, { plan_id: id, ...changes }), input.steps);
    },

    async add_note(ctx, { plan_id }, need) {
      const { id } = await currentPlan(ctx, plan_id);
      const note = need('note');
      actAsSession(ctx);
      await ctx.write((tx) => addPlanNote(tx, id, note));
      return { plan_id: id, noted: true };
    },

    async archive(ctx, { plan_id }) {
      const { id } = await currentPlan(ctx, plan_id);
      const plan = await ctx.call(archivePlan, { plan_id: id });
      return { ...plan, difficulty_profile: await findProfile(ctx.store, id) };
    },
  },
});
