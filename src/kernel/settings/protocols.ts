import * as z from 'zod';

const command = z.string().trim().min(1);
const globs = z.array(z.string().trim().min(1)).default([]);
const perMillion = z.number().min(0);

const price = z.object({
  input: perMillion.describe('Dollars for a million input tokens.'),
  output: perMillion.describe('Dollars for a million output tokens.'),
  cached_input: perMillion.optional().describe('For input read from a cache. Default: as input.'),
});
export type Price = z.output<typeof price>;

const cost = z.object({
  budget_usd: z.number().positive().optional().describe('Warns at 50%; stops launches at 90%.'),
  budget_tokens: z
    .number()
    .positive()
    .optional()
    .describe('The same, in input plus output tokens.'),
  period: z
    .enum(['total', 'month', 'day'])
    .default('total')
    .describe('What those two budgets cover. Months and days are in UTC.'),
  plan_budgets_usd: z
    .record(z.string(), z.number().positive())
    .default({})
    .describe("Budgets for the whole life of single plans, by the plan's title or id."),
  prices: z
    .record(z.string(), price)
    .default({})
    .describe("By a model's name or its start, by a client's name, or under `default`."),
});

const rollback = z.object({
  command: command
    .optional()
    .describe('Puts $BATON_TO_VERSION back in place of $BATON_FROM_VERSION. Exit 0 is success.'),
  health_check: command.optional().describe('Runs after the command. Exit 0 means healthy.'),
  timeout_seconds: z
    .number()
    .positive()
    .max(86_400)
    .default(600)
    .describe('How long each of the two may run.'),
});

const fastTrack = z.object({
  allow: globs.describe('Further files that hold only text, styles, assets or docs.'),
  deny: globs.describe('Files that never qualify.'),
});

const INTERVAL = /^([1-9]\d{0,3}) ?(h|hours?|d|days?|w|weeks?)$/i;

const recurringTask = z.object({
  every: z
    .string()
    .trim()
    .regex(INTERVAL, 'must be a number of hours, days or weeks, such as 12h, 7d or 2w.')
    .describe('Such as 12h, 7d or 2w.'),
  description: z.string().trim().min(1).describe('What to do; its first line is the title.'),
  priority: z.enum(['critical', 'high', 'medium', 'low']).default('low'),
  worker_category: z.string().trim().toLowerCase().min(1).optional(),
});
export type RecurringTask = z.output<typeof recurringTask>;

const maintenance = z.object({
  after_gate: z
    .string()
    .trim()
    .toUpperCase()
    .default('G9')
    .describe('The gate whose approval starts maintenance, or `none` to start at once.'),
  tasks: z
    .record(z.string(), recurringTask)
    .optional()
    .describe('By name. Default: a weekly health check and a monthly dependency update.'),
});

export const protocolsSettings = {
  cost: cost.prefault({}).describe('Budgets, and prices for runs that report only tokens.'),
  rollback: rollback.prefault({}).describe('How a bad deployment is reverted.'),
  fast_track: fastTrack.prefault({}).describe('Adjusts which files count as cosmetic.'),
  maintenance: maintenance.prefault({}).describe('Tasks that recur once the project is live.'),
};
