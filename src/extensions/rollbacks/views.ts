import * as z from 'zod';
import type { Context } from '../../engine/context.ts';
import { isoTime, isoTimeOrNull, MINUTE } from '../../kernel/clock.ts';
import { clipStart } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import { TASK_STATUSES } from '../../store/schema/queue.ts';
import {
  CHECKLIST_ITEMS,
  type ChecklistItem,
  CLEARANCE_ITEMS,
  ROLLBACK_STATUSES,
  type RollbackRow,
} from '../../store/schema/rollbacks.ts';
import { followUpsOf } from './follow-ups.ts';
import { openQuestionOf } from './lifecycle.ts';
import { stagesOf, stageView } from './stages.ts';

const CHECKLIST_TITLES: Record<ChecklistItem, string> = {
  old_version_running: 'Old version deployed and running',
  health_checks_passing: 'Health checks passing',
  error_rate_normalized: 'Error rate normalized',
  functionality_verified: 'User-facing functionality verified',
  monitoring_stable: 'Monitoring confirms stability',
  status_updated: 'STATUS.md updated',
  incident_documented: 'Incident documented',
  stakeholders_notified: 'Stakeholders notified',
  root_cause_identified: 'Root cause identified',
  fix_planned: 'Fix planned and scheduled',
};

/** What people and other systems are sent. A fact that nobody has given is null. */
export const notification = z.object({
  id: z.string(),
  timestamp: z.string(),
  project: z.string(),
  trigger: z.string(),
  severity: z.enum(['critical', 'high', 'medium']),
  auto_triggered: z.boolean(),
  deployment_reverted: z.object({
    from_version: z.string(),
    to_version: z.string().nullable(),
    deployment_id: z.string().nullable(),
  }),
  affected_components: z.array(z.string()),
  impact: z.object({
    duration_minutes: z.number().nullable(),
    users_affected: z.number().nullable(),
    data_loss: z.boolean().nullable(),
  }),
  status: z.enum(ROLLBACK_STATUSES),
  post_rollback_checks: z.object({
    health_check: z.enum(['passing', 'failing', 'not_run']),
    error_rate: z.string().nullable(),
    response_time_p95_ms: z.number().nullable(),
  }),
});
export type Notification = z.output<typeof notification>;

export const rollbackRecord = z.object({
  rollback_id: z.string(),
  status: z.enum(ROLLBACK_STATUSES),
  decision_id: z.string().nullable().describe('The question that waits for a person, if any.'),
  failure: z.string().nullable(),
  rollback: notification,
  stages: z.array(stageView),
  checklist: z.array(
    z.object({
      item: z.enum(CHECKLIST_ITEMS),
      title: z.string(),
      done: z.boolean(),
      by: z.string().nullable().describe('Who or what vouches for it.'),
      at: z.string().nullable(),
    }),
  ),
  commands: z.array(
    z.object({
      name: z.enum(['command', 'health_check']),
      command: z.string(),
      exit_code: z.number().nullable(),
      timed_out: z.boolean(),
      duration_ms: z.number(),
      output: z.string(),
    }),
  ),
  follow_ups: z.array(
    z.object({ role: z.string(), task_id: z.string(), status: z.enum(TASK_STATUSES) }),
  ),
  root_cause: z.string().nullable(),
  fix_plan: z.string().nullable(),
  redeploy: z
    .object({
      version: z.string(),
      clearances: z.array(
        z.object({
          item: z.enum(CLEARANCE_ITEMS),
          evidence: z.enum(['verified', 'reported']),
          source: z.string().describe("A task's id, or a person's words."),
          by: z.string(),
        }),
      ),
      steps: z.array(z.object({ percent: z.number(), at: z.string(), by: z.string() })),
    })
    .nullable(),
});
export type RollbackRecord = z.output<typeof rollbackRecord>;

export async function projectName(ctx: Context): Promise<string> {
  return (await ctx.settings()).workspace ?? ctx.repository.name;
}

export function notificationOf(rollback: RollbackRow, project: string): Notification {
  const incident = fromJson(rollback.incident);
  const after = fromJson(rollback.post_checks);
  const rate = after.error_rate_percent;
  return {
    id: rollback.id,
    timestamp: isoTime(rollback.detected_at).replace(/\.\d+Z$/, 'Z'),
    project,
    trigger: rollback.reason,
    severity: rollback.severity,
    auto_triggered: rollback.auto_triggered === 1,
    deployment_reverted: {
      from_version: rollback.from_version,
      to_version: rollback.to_version,
      deployment_id: incident.deployment_id ?? null,
    },
    affected_components: incident.affected_components ?? [],
    impact: {
      duration_minutes: incident.duration_minutes ?? minutesOfTrouble(rollback),
      users_affected: incident.users_affected ?? null,
      data_loss: incident.data_loss ?? null,
    },
    status: rollback.status,
    post_rollback_checks: {
      health_check: after.health_check ?? 'not_run',
      error_rate: rate === undefined ? null : `${Number(rate.toFixed(2))}%`,
      response_time_p95_ms: after.response_time_p95_ms ?? null,
    },
  };
}

/**
 * Adds two durations, each measured on one clock, because the reporter's clock may differ from
 * Baton's.
 */
function minutesOfTrouble(rollback: RollbackRow): number | null {
  const { status, onset_at, triggered_at, detected_at, ended_at } = rollback;
  if (status !== 'completed' || ended_at === null) return null;
  return Math.round((triggered_at - onset_at + (ended_at - detected_at)) / MINUTE);
}

export async function viewRollback(ctx: Context, rollback: RollbackRow): Promise<RollbackRecord> {
  const ticked = fromJson(rollback.checklist);
  const redeploy = fromJson(rollback.redeploy);
  const followUps = await followUpsOf(ctx.store, rollback);
  return {
    rollback_id: rollback.id,
    status: rollback.status,
    decision_id: (await openQuestionOf(ctx.store, rollback))?.id ?? null,
    failure: rollback.failure,
    rollback: notificationOf(rollback, await projectName(ctx)),
    stages: stagesOf(rollback, await ctx.store.now()),
    checklist: CHECKLIST_ITEMS.map((item) => ({
      item,
      title: CHECKLIST_TITLES[item],
      done: ticked[item] !== undefined,
      by: ticked[item]?.by ?? null,
      at: isoTimeOrNull(ticked[item]?.at ?? null),
    })),
    commands: fromJson(rollback.runs).map((run) => ({
      ...run,
      output: clipStart(run.output, 1500),
    })),
    follow_ups: followUps.map(({ role, task }) => ({
      role,
      task_id: task.id,
      status: task.status,
    })),
    root_cause: rollback.root_cause,
    fix_plan: rollback.fix_plan,
    redeploy: redeploy && {
      version: redeploy.version,
      clearances: redeploy.clearances ?? [],
      steps: redeploy.steps.map((step) => ({ ...step, at: isoTime(step.at) })),
    },
  };
}

/** Describes a rollback's state, and who must act next. */
export function describeState({
  rollback_id,
  status,
  decision_id,
  failure,
  rollback,
}: RollbackRecord) {
  const { from_version, to_version } = rollback.deployment_reverted;
  const states = {
    awaiting_approval: `waits for a person: \`baton approve ${decision_id}\`.`,
    rejected: 'was rejected by a person.',
    in_progress: `is putting ${to_version} back.`,
    completed: `put ${to_version ?? 'the old version'} back in place of ${from_version}.`,
    failed: `failed. ${failure}${decision_id ? ` A person must answer ${decision_id}.` : ''}`,
  };
  return `${rollback_id} ${states[status]}`;
}
