import * as z from 'zod';
import { groupBy, sum } from '../../kernel/collections.ts';
import { plural } from '../../kernel/text.ts';
import type { LedgerEntry } from './ledger.ts';
import { addUp, formatDollars, formatTokens, type Prices, tokensOf } from './spending.ts';

const estimate = z.object({
  expected: z.number(),
  low: z.number().nullable().describe('Null with fewer than three tasks to go by.'),
  high: z.number().nullable(),
  per_task: z.number(),
  measured_tasks: z.number(),
});
export type Estimate = z.output<typeof estimate>;

export const projection = z.object({
  remaining_tasks: z.number(),
  cost_usd: estimate.nullable(),
  tokens: estimate.nullable(),
  basis: z.string(),
});
export type Projection = z.output<typeof projection>;

const FEWEST_FOR_A_RANGE = 3;

/**
 * What the unfinished tasks will cost if they are like the finished ones. A task counts with its
 * failed runs, and only if every run has a figure: half a measurement would pull the mean down.
 */
export function project(
  entries: readonly LedgerEntry[],
  remaining: number,
  prices: Prices,
): Projection {
  const complete = entries.filter(({ status }) => status === 'complete');
  const tasks = [...groupBy(complete, ({ task_id }) => task_id).values()].map((runs) =>
    addUp(runs, prices),
  );
  const costs = tasks.flatMap((task) => (task.runs_without_cost > 0 ? [] : (task.cost_usd ?? [])));
  const counts = tasks.flatMap((task) =>
    task.runs_without_tokens > 0 ? [] : (tokensOf(task) ?? []),
  );
  const cost_usd = extrapolate(costs, remaining);
  const tokens = extrapolate(counts, remaining);
  const known = { remaining_tasks: remaining, cost_usd, tokens };
  return { ...known, basis: describeBasis(known, tasks.length) };
}

function extrapolate(sample: readonly number[], remaining: number): Estimate | null {
  const size = sample.length;
  if (size === 0) return null;
  const mean = sum(sample) / size;
  const expected = mean * remaining;
  const variance = sum(sample.map((value) => (value - mean) ** 2)) / (size - 1);
  // Two standard errors, which cover both the spread of the tasks to come and doubt about the mean.
  const margin = 2 * Math.sqrt(variance * (remaining + remaining ** 2 / size));
  const hasRange = size >= FEWEST_FOR_A_RANGE;
  const round = (value: number) => Number(value.toFixed(4));
  return {
    expected: round(expected),
    low: hasRange ? round(Math.max(0, expected - margin)) : null,
    high: hasRange ? round(expected + margin) : null,
    per_task: round(mean),
    measured_tasks: size,
  };
}

function describeBasis(known: Omit<Projection, 'basis'>, completeTasks: number): string {
  const { remaining_tasks, cost_usd, tokens } = known;
  if (remaining_tasks === 0) return 'No task is unfinished.';
  const used = cost_usd ?? tokens;
  if (!used) return 'No complete task has usage for all of its runs, so there is nothing to go by.';
  const each = cost_usd ? formatDollars(used.per_task) : `${formatTokens(used.per_task)} tokens`;
  const sample = `${used.measured_tasks} of ${plural(completeTasks, 'complete task')}`;
  return `${plural(remaining_tasks, 'unfinished task')} at ${each} each, the mean of ${sample}, failed runs included.`;
}
