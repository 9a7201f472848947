import * as z from 'zod';
import type { Tx } from '../../../engine/context.ts';
import { defineOperation } from '../../../engine/operation.ts';
import { invalidArgument, refused } from '../../../kernel/errors.ts';
import { fromJson, toJson } from '../../../store/json.ts';
import {
  CHECKLIST_ITEMS,
  type ChecklistItem,
  type Incident,
  type PostChecks,
  type Redeploy,
  type RollbackRow,
} from '../../../store/schema/rollbacks.ts';
import { advanceRedeploy } from '../aftermath.ts';
import {
  incidentFields,
  incidentIn,
  notificationDocument,
  notificationFields,
  percentage,
  rollbackId,
  version,
} from '../fields.ts';
import { retarget } from '../proposals.ts';
import { patchRollback, requireRollback, summaryOf, tick } from '../records.ts';
import { rollbackRecord, viewRollback } from '../views.ts';

const text = z.string().trim().min(1);

const postChecks = z.object({
  health_check: z.enum(['passing', 'failing']).optional(),
  error_rate: percentage.optional(),
  response_time_p95_ms: z.number().min(0).optional(),
});

const changeFields = z.object({
  root_cause: text.optional().describe('What caused the incident.'),
  fix_plan: text.optional().describe('What will be done about it, and when.'),
  checked: z.array(z.enum(CHECKLIST_ITEMS)).optional().describe('Items that you vouch for.'),
  redeploy_version: version.optional().describe('The version that has the fix.'),
  redeploy_percent: z.number().optional().meta({
    description: 'The share of traffic that it now has: 10, then 50, then 100.',
    hint: '10, 50, then 100',
  }),
  fix: text.optional().meta({
    description: "For the first step: the task that made and tested the fix, or a person's words.",
    hint: 'task id',
  }),
  regression: text.optional().describe('Likewise, the task that ran the full regression.'),
  security_review: text
    .optional()
    .describe('Likewise. Default: the security follow-up, if it found no need for one.'),
  to_version: version.optional().describe('Another target, for one that failed or waits.'),
  post_rollback_checks: postChecks.optional().describe('What you measured afterwards.'),
  ...incidentFields,
  ...notificationFields,
});
type Changes = z.output<typeof changeFields>;

/** These two are ticked by giving their text, so that a tick always has something behind it. */
const NEEDS_TEXT = { root_cause_identified: 'root_cause', fix_planned: 'fix_plan' } as const;

export const updateRollback = defineOperation({
  name: 'update_rollback',
  description:
    "Add to a rollback's record: cause, fix, impact, checklist, redeploy. With no changes, read it.",
  role: 'agent',
  tool: 'all',
  input: changeFields.extend({
    rollback_id: rollbackId,
    rollback: notificationDocument
      .unwrap()
      .extend({ post_rollback_checks: postChecks.optional() })
      .optional()
      .meta({ description: 'The same facts, as a notification document.', opaque: true }),
  }),
  output: rollbackRecord,
  async handler(ctx, { rollback_id, rollback: document, ...flat }) {
    const changes = changeFields.parse({ ...document, ...flat });
    const updated = await ctx.write(async (tx) => {
      const before = await requireRollback(tx, rollback_id ?? document?.id);
      const after = await applyChanges(tx, before, changes);
      const columns = Object.keys(after) as (keyof RollbackRow)[];
      const fields = columns.filter((column) => after[column] !== before[column]);
      if (fields.length > 0) {
        await tx.emit({ type: 'rollback.updated', data: { ...summaryOf(after), fields } });
      }
      return after;
    });
    if (document?.status !== undefined && document.status !== updated.status) {
      ctx.warn(`status stays ${updated.status}: it follows the command, or a person's answer.`);
    }
    return viewRollback(ctx, updated);
  },
});

async function applyChanges(tx: Tx, before: RollbackRow, changes: Changes): Promise<RollbackRow> {
  const { error_rate, ...measured } = changes.post_rollback_checks ?? {};
  const rate = error_rate === undefined ? {} : { error_rate_percent: error_rate };
  let rollback = await patchRollback(tx, before, {
    root_cause: changes.root_cause ?? before.root_cause,
    fix_plan: changes.fix_plan ?? before.fix_plan,
    incident: toJson<Incident>({ ...fromJson(before.incident), ...incidentIn(changes) }),
    post_checks: toJson<PostChecks>({ ...fromJson(before.post_checks), ...measured, ...rate }),
  });
  rollback = await tick(tx, rollback, confirmedItems(rollback, changes), tx.ctx.actor);
  if (changes.to_version !== undefined) rollback = await retarget(tx, rollback, changes.to_version);

  const { redeploy_version: version, redeploy_percent: percent } = changes;
  const { fix, regression, security_review } = changes;
  if (percent === undefined) {
    if ((version ?? fix ?? regression ?? security_review) === undefined) return rollback;
    throw invalidArgument(
      'redeploy_percent',
      'is required with a version or its evidence; start with 10.',
    );
  }
  const sources = { fix, regression, security_review };
  const redeploy = await advanceRedeploy(tx, rollback, { version, percent, sources });
  return patchRollback(tx, rollback, { redeploy: toJson<Redeploy>(redeploy) });
}

function confirmedItems(rollback: RollbackRow, { checked = [] }: Changes): ChecklistItem[] {
  const written = CHECKLIST_ITEMS.filter((item) => needsText(item) && rollback[NEEDS_TEXT[item]]);
  for (const item of checked) {
    if (needsText(item) && !written.includes(item)) {
      throw invalidArgument('checked', `${item} is ticked by giving ${NEEDS_TEXT[item]}.`);
    }
    if (!needsText(item) && rollback.status !== 'completed') {
      const message = `${rollback.id} is ${rollback.status}, so ${item} cannot be ticked yet.`;
      throw refused('INVALID_TRANSITION', message);
    }
  }
  return [...checked, ...written];
}

function needsText(item: ChecklistItem): item is keyof typeof NEEDS_TEXT {
  return item in NEEDS_TEXT;
}
