import * as z from 'zod';
import { attachedHandoff, withAttachedHandoff } from '../../../engine/attached-handoff.ts';
import type { Context } from '../../../engine/context.ts';
import { name } from '../../../engine/fields.ts';
import { defineOperation } from '../../../engine/operation.ts';
import { byOffset, pageArguments, pageFields, readPage } from '../../../engine/paging.ts';
import { isoTime, isoTimeOrNull } from '../../../kernel/clock.ts';
import { clip } from '../../../kernel/text.ts';
import { toFlag } from '../../../store/json.ts';
import type { PlanRow } from '../../../store/schema/queue.ts';
import type { Reader } from '../../../store/sql.ts';
import { tallyTasks } from '../listing.ts';
import { taskStatus } from '../views.ts';
import { changePlan, insertPlan, requirePlan, setPlanArchived } from './records.ts';

const planId = name.describe("The plan's id or title.");

const planFields = {
  title: name.describe("The plan's name."),
  description: z.string().optional().describe('What it is for.'),
  phase: name.optional().describe('The phase that it is in, such as planning or development.'),
};

const PLAN_STATUSES = ['draft', 'active', 'archived'] as const;

const planView = z.object({
  plan_id: z.string(),
  title: z.string(),
  description: z.string(),
  phase: z.string().nullable(),
  status: z.enum(PLAN_STATUSES),
  created_at: z.string(),
  archived_at: z.string().nullable(),
  total_tasks: z.number(),
  counts: z.record(taskStatus, z.number()),
});
export type PlanView = z.output<typeof planView>;

export async function viewPlan(reader: Reader, plan: PlanRow): Promise<PlanView> {
  const { total, byStatus } = await tallyTasks(reader, plan.id);
  return {
    plan_id: plan.id,
    title: plan.title,
    description: plan.description,
    phase: plan.phase,
    status: statusOf(plan),
    created_at: isoTime(plan.created_at),
    archived_at: isoTimeOrNull(plan.archived_at),
    total_tasks: total,
    counts: byStatus,
  };
}

function statusOf({ archived_at, is_draft }: PlanRow): PlanView['status'] {
  if (archived_at !== null) return 'archived';
  return is_draft ? 'draft' : 'active';
}

export const createPlan = defineOperation({
  name: 'create_plan',
  description: 'Start a plan: a named, ordered group of tasks.',
  role: 'agent',
  input: z.object(planFields),
  output: planView,
  handler: (ctx, input) => ctx.write(async (tx) => viewPlan(tx, await insertPlan(tx, input))),
});

export const getPlan = defineOperation({
  name: 'get_plan',
  description: 'Read a plan and how far it has come.',
  role: 'viewer',
  input: z.object({ plan_id: planId }),
  output: planView,
  handler: async (ctx, { plan_id }) => viewPlan(ctx.store, await requirePlan(ctx.store, plan_id)),
});

export const listPlans = defineOperation({
  name: 'list_plans',
  description: 'List plans, oldest first, with how far each has come.',
  role: 'viewer',
  input: z.object({
    status: z.enum(PLAN_STATUSES).optional().describe('Only plans with this status.'),
    ...pageArguments,
  }),
  output: z.object({ ...pageFields, plans: z.array(planView) }),
  async handler(ctx, { status, ...page }) {
    let query = ctx.store.db.selectFrom('plans').selectAll();
    if (status === 'archived') query = query.where('archived_at', 'is not', null);
    else if (status) {
      query = query
        .where('archived_at', 'is', null)
        .where('is_draft', '=', toFlag(status === 'draft'));
    }
    const plans = byOffset(query.orderBy('created_at').orderBy('title').orderBy('id'));
    const { total, items, next_cursor } = await readPage(ctx, page, plans, (plan) =>
      viewPlan(ctx.store, { ...plan, description: clip(plan.description, 200) }),
    );
    return { total, plans: items, next_cursor };
  },
});

export const updatePlan = defineOperation({
  name: 'update_plan',
  description: "Change a plan's title, description or phase.",
  role: 'agent',
  input: z.object({
    plan_id: planId,
    ...planFields,
    title: planFields.title.optional(),
    handoff: attachedHandoff,
  }),
  output: planView,
  handler: (ctx, { plan_id, handoff, ...changes }) =>
    withAttachedHandoff(ctx, handoff, {}, () =>
      ctx.write(async (tx) =>
        viewPlan(tx, await changePlan(tx, await requirePlan(tx, plan_id), changes)),
      ),
    ),
});

export const archivePlan = defineOperation({
  name: 'archive_plan',
  description: 'Close a plan. Its unfinished tasks stay as they are, but are no longer offered.',
  role: 'agent',
  input: z.object({ plan_id: planId }),
  output: planView,
  handler: (ctx, { plan_id }) => setArchived(ctx, plan_id, true),
});

export const reopenPlan = defineOperation({
  name: 'reopen_plan',
  description: "Offer an archived plan's unfinished tasks again.",
  role: 'agent',
  input: z.object({ plan_id: planId }),
  output: planView,
  handler: (ctx, { plan_id }) => setArchived(ctx, plan_id, false),
});

function setArchived(ctx: Context, given: string, isArchived: boolean): Promise<PlanView> {
  return ctx.write(async (tx) =>
    viewPlan(tx, await setPlanArchived(tx, await requirePlan(tx, given), isArchived)),
  );
}
