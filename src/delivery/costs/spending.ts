import * as z from 'zod';
import { sum, unique } from '../../kernel/collections.ts';
import type { Price } from '../../kernel/settings/protocols.ts';
import { USAGE_SOURCES, type UsageSource, type UsageTable } from '../../store/schema/upkeep.ts';

export const spending = z.object({
  runs: z.number().describe('Claims that have ended, or that have usage.'),
  input_tokens: z.number().nullable(),
  output_tokens: z.number().nullable(),
  cost_usd: z.number().nullable().describe('The sum of what is known; null if nothing is.'),
  priced_usd: z.number().describe('The part of cost_usd that comes from the configured prices.'),
  sources: z.array(z.enum(USAGE_SOURCES)),
  runs_without_tokens: z.number(),
  runs_without_cost: z.number(),
});
export type Spending = z.output<typeof spending>;

/** One usage record, or a run that has none. */
export type UsageEntry = Omit<UsageTable, 'id' | 'at' | 'source'> & { source: UsageSource | null };

export type Prices = Record<string, Price>;

export function addUp(entries: readonly UsageEntry[], prices: Prices): Spending {
  const priced = entries.map((entry) => (entry.cost_usd === null ? priceOf(entry, prices) : null));
  const costs = entries.map((entry, index) => entry.cost_usd ?? priced[index] ?? null);
  const countRuns = (some: readonly UsageEntry[]) =>
    new Set(some.map((entry) => entry.claim_id)).size;
  return {
    runs: countRuns(entries),
    input_tokens: sumOfKnown(entries.map((entry) => entry.input_tokens)),
    output_tokens: sumOfKnown(entries.map((entry) => entry.output_tokens)),
    cost_usd: sumOfKnown(costs),
    priced_usd: sumOfKnown(priced) ?? 0,
    sources: unique(entries.flatMap((entry) => entry.source ?? [])).sort(),
    runs_without_tokens: countRuns(
      entries.filter((entry) => entry.input_tokens === null || entry.output_tokens === null),
    ),
    runs_without_cost: countRuns(entries.filter((_entry, index) => costs[index] === null)),
  };
}

/** The total of two sums that have no claim in common. */
export function addSpending(first: Spending, second: Spending): Spending {
  return {
    runs: first.runs + second.runs,
    input_tokens: sumOfKnown([first.input_tokens, second.input_tokens]),
    output_tokens: sumOfKnown([first.output_tokens, second.output_tokens]),
    cost_usd: sumOfKnown([first.cost_usd, second.cost_usd]),
    priced_usd: sumOfKnown([first.priced_usd, second.priced_usd]) ?? 0,
    sources: unique([...first.sources, ...second.sources]).sort(),
    runs_without_tokens: first.runs_without_tokens + second.runs_without_tokens,
    runs_without_cost: first.runs_without_cost + second.runs_without_cost,
  };
}

export function tokensOf({ input_tokens, output_tokens }: Spending): number | null {
  return sumOfKnown([input_tokens, output_tokens]);
}

/** Prices apply when costs are read, so one that is added later covers the earlier runs too. */
function priceOf(entry: UsageEntry, prices: Prices): number | null {
  const price = findPrice(entry, prices);
  if (!price || entry.input_tokens === null || entry.output_tokens === null) return null;
  const cached = Math.min(entry.cached_input_tokens ?? 0, entry.input_tokens);
  const perMillion =
    (entry.input_tokens - cached) * price.input +
    cached * (price.cached_input ?? price.input) +
    entry.output_tokens * price.output;
  return perMillion / 1_000_000;
}

/**
 * Finds a model's price by the longest configured name that is a prefix of the model's, because
 * vendors add dates: `sonnet` also prices `sonnet-20250101`.
 */
function findPrice({ model, client }: UsageEntry, prices: Prices): Price | undefined {
  const names = Object.keys(prices).sort((a, b) => b.length - a.length);
  const name =
    names.find((start) => model?.toLowerCase().startsWith(start.toLowerCase())) ??
    names.find((other) => other.toLowerCase() === client?.toLowerCase());
  return prices[name ?? 'default'];
}

/** Rounded to millionths, so that 0.1 and 0.2 make 0.3 and a budget's edge is exact. */
function sumOfKnown(figures: readonly (number | null)[]): number | null {
  const known = figures.filter((figure) => figure !== null);
  return known.length === 0 ? null : Number(sum(known).toFixed(6));
}

export function formatDollars(amount: number): string {
  return `$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;
}

export function formatTokens(count: number): string {
  if (count >= 1_000_000) return `${Number((count / 1_000_000).toFixed(2))}M`;
  return count >= 10_000 ? `${Number((count / 1000).toFixed(1))}k` : String(Math.round(count));
}
