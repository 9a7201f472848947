import {
  type Budget,
  type Estimate,
  formatDollars,
  formatTokens,
  getCost,
  type Projection,
  reportUsage,
  type Spending,
} from '../../../delivery/costs/api.ts';
import type { ResultOf } from '../../../engine/operation.ts';
import { oneLine, plural } from '../../../kernel/text.ts';
import { operationCommand } from '../command.ts';
import { type Cell, lines, paragraphs, type Style, section, style, table } from '../terminal.ts';

const BUDGET_STYLES: Record<Budget['state'], Style> = {
  ok: String,
  warning: style.yellow,
  stopped: style.red,
};

/** A sum that leaves some runs out is only a floor, and is marked as one. */
function figure(amount: number | null, format: (amount: number) => string, leftOut: number): Cell {
  if (amount === null) return { text: 'unknown', style: style.dim };
  return format(amount) + (leftOut > 0 ? '+' : '');
}

function spendingCells(spent: Spending): Cell[] {
  return [
    spent.runs,
    figure(spent.input_tokens, formatTokens, spent.runs_without_tokens),
    figure(spent.output_tokens, formatTokens, spent.runs_without_tokens),
    figure(spent.cost_usd, formatDollars, spent.runs_without_cost),
    spent.sources.join(' and '),
  ];
}

function renderProjection({ remaining_tasks, cost_usd, tokens, basis }: Projection): string {
  const describe = (estimate: Estimate | null, format: (amount: number) => string, unit = '') => {
    if (!estimate || remaining_tasks === 0) return undefined;
    const { expected, low, high } = estimate;
    const range = low === null || high === null ? '' : ` (${format(low)} to ${format(high)})`;
    return `About ${format(expected)}${unit}${range}`;
  };
  return lines(describe(cost_usd, formatDollars), describe(tokens, formatTokens, ' tokens'), basis);
}

function renderCost({ spent, by, groups, total, budgets, projection }: ResultOf<typeof getCost>) {
  const numbers = ['RUNS', 'INPUT', 'OUTPUT', 'COST'].map((title) => ({
    title,
    align: 'right' as const,
  }));
  const rows = groups.map((group) => {
    const name =
      by === 'plan' ? [group.title] : [group.id, group.title !== group.id && group.title];
    return [name.filter(Boolean).join('  ') || `(no ${by})`, ...spendingCells(group)];
  });
  const breakdown = table(
    [{ title: by.toUpperCase(), shrinks: true }, ...numbers, 'SOURCE'],
    [...rows, [{ text: 'Total', style: style.bold }, ...spendingCells(spent)]],
  );
  return paragraphs(
    spent.runs === 0 ? 'No run has ended yet.' : breakdown,
    lines(
      total > groups.length && `The total includes ${total - groups.length} more; see --limit.`,
      spent.runs_without_cost > 0 &&
        `The cost of ${plural(spent.runs_without_cost, 'run')} is unknown, and is not counted.`,
      spent.priced_usd > 0 &&
        `${formatDollars(spent.priced_usd)} comes from the prices in baton.yaml.`,
    ),
    section(
      'Budgets',
      lines(...budgets.map(({ state, message }) => BUDGET_STYLES[state](oneLine(message)))),
    ),
    projection && section('To complete', renderProjection(projection)),
  );
}

export const cost = operationCommand({
  name: 'cost',
  examples: ['baton cost', 'baton cost --by task --plan Checkout'],
  operation: getCost,
  flags: {
    '--by <grouping>': 'by',
    '--plan <plan>': 'plan_id',
    '--task <id>': 'task_id',
    '--session <id>': 'session',
    '--limit <count>': 'limit',
  },
  render: renderCost,
  isNo: ({ budgets }) => budgets.some(({ state }) => state === 'stopped'),
  subcommands: [
    operationCommand({
      name: 'report',
      examples: ['baton cost report TASK-007 --input 120000 --output 8000 --model large'],
      operation: reportUsage,
      arguments: { '<id>': 'task_id' },
      flags: {
        '--input <tokens>': 'input_tokens',
        '--cached <tokens>': 'cached_input_tokens',
        '--output <tokens>': 'output_tokens',
        '--usd <dollars>': 'cost_usd',
        '--model <model>': 'model',
      },
      render: ({ task_id, spent }) =>
        spent.cost_usd === null
          ? `Recorded. What ${task_id} cost is unknown until baton.yaml has a price for it.`
          : `${task_id} has cost ${formatDollars(spent.cost_usd)}.`,
    }),
  ],
});
