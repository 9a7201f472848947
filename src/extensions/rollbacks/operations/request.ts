import * as z from 'zod';
import type { Tx } from '../../../engine/context.ts';
import { defineOperation } from '../../../engine/operation.ts';
import { invalidArgument } from '../../../kernel/errors.ts';
import { clip, oneLine } from '../../../kernel/text.ts';
import { TRIGGER_NAMES } from '../../../store/schema/rollbacks.ts';
import {
  incidentFields,
  incidentIn,
  notificationDocument,
  notificationFields,
  version,
} from '../fields.ts';
import { proposeRollback, SEVERITIES } from '../proposals.ts';
import { requireRollback } from '../records.ts';
import { type MetTrigger, metTrigger, recogniseTrigger, TRIGGERS } from '../triggers.ts';
import { liveVersion, noteVersion } from '../versions.ts';
import { rollbackRecord, viewRollback } from '../views.ts';

export const requestRollback = defineOperation({
  name: 'request_rollback',
  description:
    'Ask for a deployed version to be rolled back. Data corruption starts at once; anything else ' +
    'waits for a person.',
  role: 'agent',
  tool: 'all',
  input: z.object({
    trigger: z
      .string()
      .trim()
      .optional()
      .meta({
        description: `Why: ${TRIGGER_NAMES.join(', ')}, or your own words.`,
        hint: `${TRIGGER_NAMES.join(', ')}, or your own words`,
      }),
    details: z.string().trim().optional().describe('What was seen.'),
    from_version: version.optional().describe('The bad version. Default: the newest reported.'),
    to_version: version.optional().describe('Default: the last other one seen healthy.'),
    severity: z.enum(SEVERITIES).optional().describe('For a reason of your own. Default: high.'),
    ...incidentFields,
    ...notificationFields,
    rollback: notificationDocument,
  }),
  output: rollbackRecord,
  async handler(ctx, { rollback: document, ...flat }) {
    const input = { ...document, ...flat };
    const finding = readFinding(input.trigger, input.details);
    const target = input.to_version ?? input.deployment_reverted?.to_version;
    const { id } = await ctx.write(async (tx) => {
      const named = input.from_version ?? input.deployment_reverted?.from_version;
      const bad = named ?? (await requireLiveVersion(tx));
      if (target === bad) throw invalidArgument('to_version', `is ${bad}, the version to remove.`);
      await noteVersion(tx, bad, tx.now);
      return proposeRollback(tx, {
        version: bad,
        at: tx.now,
        findings: [finding],
        incident: incidentIn(input),
        target,
        severity: SEVERITIES.find((severity) => severity === input.severity) ?? 'high',
        doubt:
          finding.trigger === 'error_rate'
            ? 'The health reports do not show five minutes of such errors.'
            : undefined,
      });
    });
    return viewRollback(ctx, await requireRollback(ctx.store, id));
  },
});

function readFinding(words: string | undefined, details: string | undefined): MetTrigger {
  if (!words) {
    throw invalidArgument('trigger', `is required; give ${TRIGGER_NAMES.join(', ')} or a reason.`);
  }
  const trigger = recogniseTrigger(words);
  const isBareName = trigger && (/^[\w-]+$/.test(words) || words === TRIGGERS[trigger].title);
  if (isBareName) return metTrigger(trigger, details);
  return { trigger, reason: clip(oneLine([words, details].filter(Boolean).join(': ')), 500) };
}

async function requireLiveVersion(tx: Tx): Promise<string> {
  const live = await liveVersion(tx);
  if (live !== undefined) return live;
  throw invalidArgument('from_version', 'is required, as no health report has named a version.');
}
