export { type Budget, budgetAllowsLaunch } from './budgets.ts';
export { readLedger } from './ledger.ts';
export { Meter } from './meter.ts';
export { getCost, reportUsage } from './operations.ts';
export type { Estimate, Projection } from './projection.ts';
export {
  addSpending,
  addUp,
  formatDollars,
  formatTokens,
  type Prices,
  type Spending,
  spending,
  tokensOf,
  type UsageEntry,
} from './spending.ts';
export { type Measurement, recordErrand } from './usage.ts';
