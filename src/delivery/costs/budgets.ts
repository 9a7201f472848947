import * as z from 'zod';
import type { Context } from '../../engine/context.ts';
import type { Settings } from '../../kernel/settings/index.ts';
import { plural } from '../../kernel/text.ts';
import { readLedger } from './ledger.ts';
import { addUp, formatDollars, formatTokens, type Spending, tokensOf } from './spending.ts';

const WARN_AT_PERCENT = 50;
const STOP_AT_PERCENT = 90;

export const budgetView = z.object({
  name: z.string(),
  plan_id: z.string().nullable(),
  unit: z.enum(['usd', 'tokens']),
  limit: z.number(),
  used: z.number().describe('What is known to have been used.'),
  percent: z.number(),
  runs_not_counted: z.number(),
  state: z.enum(['ok', 'warning', 'stopped']),
  message: z.string(),
});
export type Budget = z.output<typeof budgetView>;

export interface LaunchPermission {
  allowed: boolean;
  /** The reason for a refusal, or a warning. Undefined while every budget is under half spent. */
  message: string | undefined;
}

/** Whether another agent may be started: for any task, or for one in this plan. */
export async function budgetAllowsLaunch(
  ctx: Context,
  planId?: string | null,
): Promise<LaunchPermission> {
  const pressing = (await readBudgets(ctx, planId ?? null)).filter(({ state }) => state !== 'ok');
  return {
    allowed: pressing.every(({ state }) => state !== 'stopped'),
    message: pressing.map(({ message }) => message).join(' ') || undefined,
  };
}

/** The workspace's budgets, with those of one plan, of none (null), or of all (undefined). */
export async function readBudgets(ctx: Context, planId?: string | null): Promise<Budget[]> {
  const { cost } = await ctx.settings();
  return [...(await workspaceBudgets(ctx, cost)), ...(await planBudgets(ctx, cost, planId))];
}

async function workspaceBudgets(ctx: Context, cost: Settings['cost']): Promise<Budget[]> {
  const limits = [
    { unit: 'usd', limit: cost.budget_usd },
    { unit: 'tokens', limit: cost.budget_tokens },
  ] as const;
  if (limits.every(({ limit }) => limit === undefined)) return [];
  const { name, since } = periodAround(await ctx.store.now(), cost.period);
  const spent = addUp(await readLedger(ctx.store, { since }), cost.prices);
  return limits.flatMap(({ unit, limit }) =>
    limit === undefined ? [] : measureBudget({ name, plan_id: null, unit, limit }, spent),
  );
}

async function planBudgets(ctx: Context, cost: Settings['cost'], planId?: string | null) {
  const limits = Object.entries(cost.plan_budgets_usd);
  if (limits.length === 0 || planId === null) return [];
  const plans = await ctx.store.db.selectFrom('plans').select(['id', 'title']).execute();
  const budgets: Budget[] = [];
  for (const [given, limit] of limits) {
    const named = plans.filter(
      ({ id, title }) => id === given || title.toLowerCase() === given.toLowerCase(),
    );
    if (named.length === 0 && planId === undefined) {
      ctx.warn(`cost.plan_budgets_usd: there is no plan "${given}", so that budget is idle.`);
    }
    for (const { id, title } of named.filter((plan) => (planId ?? plan.id) === plan.id)) {
      const spent = addUp(await readLedger(ctx.store, { planId: id }), cost.prices);
      const name = `The budget of plan "${title}"`;
      budgets.push(measureBudget({ name, plan_id: id, unit: 'usd', limit }, spent));
    }
  }
  return budgets;
}

function periodAround(now: number, period: Settings['cost']['period']) {
  if (period === 'total') return { name: 'The budget', since: 0 };
  const label = new Date(now).toISOString().slice(0, period === 'day' ? 10 : 7);
  return { name: `The budget for ${label}`, since: Date.parse(label) };
}

function measureBudget(
  budget: Pick<Budget, 'name' | 'plan_id' | 'unit' | 'limit'>,
  spent: Spending,
) {
  const isMoney = budget.unit === 'usd';
  const used = (isMoney ? spent.cost_usd : tokensOf(spent)) ?? 0;
  const runs_not_counted = isMoney ? spent.runs_without_cost : spent.runs_without_tokens;
  const percent = Math.floor(Number(((used * 100) / budget.limit).toFixed(6)));
  const state = stateAt(percent);
  const amounts = isMoney
    ? `${formatDollars(used)} of ${formatDollars(budget.limit)}`
    : `${formatTokens(used)} of ${formatTokens(budget.limit)} tokens`;
  const sentences = [
    `${budget.name} is ${percent}% used: ${amounts}.`,
    runs_not_counted > 0 && `That leaves out ${plural(runs_not_counted, 'run')} with no figure.`,
    state === 'warning' && `Launches stop at ${STOP_AT_PERCENT}%.`,
    state === 'stopped' && 'No more agents are launched; raise it under cost in baton.yaml.',
  ];
  const message = sentences.filter(Boolean).join(' ');
  return { ...budget, used, percent, runs_not_counted, state, message } satisfies Budget;
}

function stateAt(percent: number): Budget['state'] {
  if (percent >= STOP_AT_PERCENT) return 'stopped';
  return percent >= WARN_AT_PERCENT ? 'warning' : 'ok';
}
