import * as z from 'zod';
import type { Context } from '../../../engine/context.ts';
import { defineOperation } from '../../../engine/operation.ts';
import { formatDuration } from '../../../kernel/clock.ts';
import { invalidArgument } from '../../../kernel/errors.ts';
import { ROLLBACK_STATUSES, TRIGGER_NAMES } from '../../../store/schema/rollbacks.ts';
import { incidentFields, incidentIn, percentage, version } from '../fields.ts';
import { type HealthVerdict, takeHealthReport } from '../health.ts';
import { requireRollback } from '../records.ts';
import { SUSTAINED } from '../triggers.ts';
import { describeState, notification, viewRollback } from '../views.ts';

const ASSERTABLE = ['data_corruption', 'security_vulnerability', 'p0_bug'] as const;
const ZONED_TIME = z.iso.datetime({ offset: true });

export const reportHealth = defineOperation({
  name: 'report_health',
  description:
    "Report a deployed version's health, at least every 2 minutes. Over 5% errors for 5 minutes, " +
    'or data corruption, rolls it back at once; the other triggers ask a person.',
  role: 'agent',
  tool: 'all',
  input: z.object({
    version: version.describe('The version that was measured.'),
    timestamp: z.string().trim().optional().describe('When, in ISO 8601. Default: now.'),
    error_rate_percent: percentage.optional().describe('The share of requests that failed.'),
    response_time_p95_ms: z.number().min(0).optional().describe('The 95th percentile, in ms.'),
    baseline_p95_ms: z
      .number()
      .positive()
      .optional()
      .describe("The usual p95. Default: the previous healthy version's."),
    data_corruption: z.boolean().optional().describe('Data is being corrupted.'),
    p0_bug: z.boolean().optional().describe('It has a P0 bug.'),
    security_vulnerability: z.boolean().optional().describe('It has a security vulnerability.'),
    details: z.string().trim().optional().describe('What was seen, for any of those three.'),
    ...incidentFields,
  }),
  output: z.object({
    version: z.string(),
    healthy: z.boolean(),
    triggers: z.array(z.enum(TRIGGER_NAMES)).describe('Those that are met.'),
    message: z.string(),
    rollback_id: z.string().nullable(),
    status: z.enum(ROLLBACK_STATUSES).nullable().describe("The rollback's."),
    decision_id: z.string().nullable(),
    rollback: notification.nullable(),
  }),
  async handler(ctx, input) {
    const given = input.timestamp === undefined ? undefined : readTime(input.timestamp);
    const verdict = await ctx.write((tx) => {
      const at = given ?? tx.now;
      if (at > tx.now + SUSTAINED) {
        ctx.warn(`timestamp is ${formatDuration(at - tx.now)} ahead of Baton's clock.`);
      }
      const asserted = ASSERTABLE.filter((trigger) => input[trigger]);
      return takeHealthReport(tx, { ...input, at, asserted, incident: incidentIn(input) });
    });
    return {
      version: input.version,
      healthy: verdict.healthy,
      triggers: verdict.findings.flatMap(({ trigger }) => trigger ?? []),
      ...(await describeVerdict(ctx, input.version, verdict)),
    };
  },
});

/** The rollback is read again, as its command has run since the report was stored. */
async function describeVerdict(ctx: Context, version: string, verdict: HealthVerdict) {
  const current = verdict.rollback && (await requireRollback(ctx.store, verdict.rollback.id));
  const record = current && (await viewRollback(ctx, current));
  const sentences = [
    `${version} is ${verdict.healthy ? 'healthy' : 'not healthy'}.`,
    record && describeState(record),
    verdict.note,
  ];
  return {
    message: sentences.filter(Boolean).join(' '),
    rollback_id: record?.rollback_id ?? null,
    status: record?.status ?? null,
    decision_id: record?.decision_id ?? null,
    rollback: record?.rollback ?? null,
  };
}

/** Monitoring systems send ISO times, or seconds or milliseconds since 1970. */
function readTime(text: string): number {
  if (/^\d{10}(\.\d+)?$/.test(text)) return Math.round(Number(text) * 1000);
  if (/^\d{13}$/.test(text)) return Number(text);
  const iso = text.replace(' ', 'T').replace(/([+-]\d\d)(\d\d)$/, '$1:$2');
  if (ZONED_TIME.safeParse(iso).success) return Date.parse(iso);
  throw invalidArgument(
    'timestamp',
    'must be a time with its zone, such as 2030-01-31T14:05:00Z, or seconds since 1970.',
  );
}
