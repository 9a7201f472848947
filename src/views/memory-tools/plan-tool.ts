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
import { clip } from '../../kernel/text.ts';
import type { PlanRow } from '../../store/schema/queue.ts';
import { defineActionTool, paging, pick } from './action-tool.ts';
import { currentPlan, planArgument } from './current-plan.ts';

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

export const memoryPlan = defineActionTool({
  name: 'memory_plan',
  description:
    'Plans: create(title, description), get (with steps), list, update, add_note(note), ' +
    'archive (writes its difficulty profile).',
  fields: {
    plan_id: planArgument,
    title: name.optional().describe("The plan's name."),
    description: z.string().optional().describe('What it is for.'),
    phase: name.optional().describe('The phase that it is in.'),
    note: z.string().trim().min(1).optional().describe('For all who work on the plan.'),
    status: listPlans.input.shape.status,
    handoff: attachedHandoff,
    ...paging,
  },
  actions: {
    create: (ctx, input, need) =>
      ctx.call(createPlan, { title: need('title'), ...pick(input, 'description', 'phase') }),

    get: async (ctx, { plan_id, limit = 50, cursor }) =>
      planState(ctx, await currentPlan(ctx, plan_id), limit, cursor),

    list: (ctx, input) => ctx.call(listPlans, pick(input, 'status', 'limit', 'cursor')),

    async update(ctx, input) {
      const { id } = await currentPlan(ctx, input.plan_id);
      const changes = pick(input, 'title', 'description', 'phase', 'handoff');
      return ctx.call(updatePlan, { plan_id: id, ...changes });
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
