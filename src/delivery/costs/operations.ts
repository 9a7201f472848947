import * as z from 'zod';
import { UNFINISHED_STATUSES } from '../../core/lifecycle.ts';
import { claimsOn, requirePlan, requireTask, usage } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import { name, taskId } from '../../engine/fields.ts';
import { defineOperation } from '../../engine/operation.ts';
import { pageArguments, pageFields, readPage } from '../../engine/paging.ts';
import { groupBy } from '../../kernel/collections.ts';
import { refused } from '../../kernel/errors.ts';
import { budgetView, readBudgets } from './budgets.ts';
import { type LedgerEntry, readLedger } from './ledger.ts';
import { project, projection } from './projection.ts';
import { addUp, type Prices, spending, tokensOf } from './spending.ts';
import { recordUsage } from './usage.ts';

const GROUPINGS = ['plan', 'task', 'session', 'model'] as const;
type Grouping = (typeof GROUPINGS)[number];

const NAMES: Record<Grouping, (entry: LedgerEntry) => { id: string | null; title: string | null }> =
  {
    plan: (entry) => ({ id: entry.plan_id, title: entry.plan_title }),
    task: (entry) => ({ id: entry.task_id, title: entry.title }),
    session: (entry) => ({ id: entry.session_id, title: entry.worker_id }),
    model: (entry) => ({ id: entry.model ?? entry.client, title: entry.client }),
  };

export const getCost = defineOperation({
  name: 'get_cost',
  description: 'Tokens and money used, the budgets, and what the unfinished tasks may cost.',
  role: 'viewer',
  input: z.object({
    by: z.enum(GROUPINGS).default('plan').describe('How to break the total down.'),
    plan_id: name.optional().describe('Only this plan.'),
    task_id: taskId.optional().describe('Only this task.'),
    session: name.optional().describe('Only the session with this id.'),
    ...pageArguments,
  }),
  output: z.object({
    spent: spending,
    by: z.enum(GROUPINGS),
    groups: z.array(spending.extend({ id: z.string().nullable(), title: z.string().nullable() })),
    ...pageFields,
    budgets: z.array(budgetView),
    projection: projection.nullable().describe('Null for one task or one session.'),
  }),
  async handler(ctx, input) {
    const { prices } = (await ctx.settings()).cost;
    const plan = input.plan_id ? await requirePlan(ctx.store, input.plan_id) : undefined;
    const task = input.task_id ? await requireTask(ctx.store, input.task_id) : undefined;
    const filter = { planId: plan?.id, taskId: task?.id, sessionId: input.session };
    const entries = await readLedger(ctx.store, filter);
    const groups = breakDown(entries, input.by, prices);
    const page = await readPage(ctx, input, groups, (group) => group);
    return {
      spent: addUp(entries, prices),
      by: input.by,
      groups: page.items,
      total: page.total,
      next_cursor: page.next_cursor,
      budgets: await readBudgets(ctx, plan?.id),
      projection: task || input.session ? null : await projectFor(ctx, entries, prices, plan?.id),
    };
  },
});

/** Groups the entries, the most expensive first. Groups with no known cost or tokens come last. */
function breakDown(entries: readonly LedgerEntry[], by: Grouping, prices: Prices) {
  const groups = [...groupBy(entries, (entry) => NAMES[by](entry).id)].map(([id, members]) => ({
    id,
    title: members[0] ? NAMES[by](members[0]).title : null,
    ...addUp(members, prices),
  }));
  return groups.sort(
    (a, b) =>
      (b.cost_usd ?? -1) - (a.cost_usd ?? -1) ||
      (tokensOf(b) ?? -1) - (tokensOf(a) ?? -1) ||
      Number(String(a.id) > String(b.id)) - 0.5,
  );
}

/** A plan with no measured task of its own borrows the mean of the whole workspace. */
async function projectFor(ctx: Context, entries: LedgerEntry[], prices: Prices, planId?: string) {
  const remaining = await countUnfinished(ctx, planId);
  const own = project(entries, remaining, prices);
  if (own.cost_usd || own.tokens || planId === undefined || remaining === 0) return own;
  const borrowed = project(await readLedger(ctx.store, {}), remaining, prices);
  if (!borrowed.cost_usd && !borrowed.tokens) return own;
  return { ...borrowed, basis: `${borrowed.basis} Those tasks are from outside this plan.` };
}

async function countUnfinished(ctx: Context, planId?: string): Promise<number> {
  const unfinished = ctx.store.db
    .selectFrom('tasks')
    .leftJoin('plans', 'plans.id', 'tasks.plan_id')
    .select(({ fn }) => fn.countAll<number>().as('count'))
    .where('status', 'in', UNFINISHED_STATUSES)
    .where('plans.archived_at', 'is', null);
  const query = planId === undefined ? unfinished : unfinished.where('plan_id', '=', planId);
  return (await query.executeTakeFirstOrThrow()).count;
}

export const reportUsage = defineOperation({
  name: 'report_usage',
  description: "Report what a task's latest run used, in place of any earlier report on that run.",
  role: 'agent',
  input: z
    .object({
      task_id: taskId,
      input_tokens: usage.shape.input_tokens.describe('Input tokens, cached ones included.'),
      cached_input_tokens: z.number().min(0).optional().describe('Those read from a cache.'),
      output_tokens: usage.shape.output_tokens.describe('Output tokens.'),
      cost_usd: usage.shape.cost_usd.describe('Dollars. Default: worked out from the prices.'),
      model: name.optional().describe('The model, which chooses the price.'),
    })
    .refine(
      (given) => (given.input_tokens ?? given.output_tokens ?? given.cost_usd) !== undefined,
      {
        path: ['cost_usd'],
        error: 'is needed unless tokens are given.',
      },
    ),
  output: z.object({ task_id: z.string(), spent: spending }),
  async handler(ctx, { task_id, ...measurement }) {
    const { id } = await ctx.write(async (tx) => {
      const task = await requireTask(tx, task_id);
      const [claim] = await claimsOn(tx, task.id);
      if (!claim) throw refused('NEVER_CLAIMED', `${task.id} has had no run. Claim it first.`);
      const run = { task, claimId: claim.id, source: 'reported' as const };
      if (await recordUsage(tx, run, measurement)) return task;
      const message = `The runner measured the latest run of ${task.id}, and its figures stand.`;
      throw refused('ALREADY_MEASURED', message);
    });
    const { prices } = (await ctx.settings()).cost;
    return { task_id: id, spent: addUp(await readLedger(ctx.store, { taskId: id }), prices) };
  },
});
