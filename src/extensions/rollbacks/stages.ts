import * as z from 'zod';
import { HOUR, isoTimeOrNull, MINUTE } from '../../kernel/clock.ts';
import { fromJson } from '../../store/json.ts';
import type { RollbackRow } from '../../store/schema/rollbacks.ts';

const STAGES = ['detect', 'assess', 'execute', 'communicate', 'investigate', 'redeploy'] as const;
type Stage = (typeof STAGES)[number];

/** The investigation does not wait for word to go out, or a slow message would extend its limit. */
const FOLLOWS: Record<Stage, Stage> = {
  detect: 'detect',
  assess: 'detect',
  execute: 'assess',
  communicate: 'execute',
  investigate: 'execute',
  redeploy: 'investigate',
};

/** Each stage is timed from the end of the stage that it follows. */
export const STAGE_LIMITS = {
  detect: null,
  assess: 5 * MINUTE,
  execute: 10 * MINUTE,
  communicate: 15 * MINUTE,
  investigate: 24 * HOUR,
  redeploy: null,
} satisfies Record<Stage, number | null>;

export const stageView = z.object({
  stage: z.enum(STAGES),
  status: z.enum(['pending', 'in_progress', 'done', 'failed', 'skipped']),
  limit_minutes: z.number().nullable(),
  due_at: z.string().nullable(),
  completed_at: z.string().nullable(),
  overdue: z.boolean().describe('It ended after its limit, or is past it and has not ended.'),
});
export type StageView = z.output<typeof stageView>;

/** Stages are worked out from what happened, so none can be marked done without its facts. */
export function stagesOf(rollback: RollbackRow, now: number): StageView[] {
  const ends = endsOf(rollback);
  return STAGES.map((stage) => {
    const began = ends[FOLLOWS[stage]];
    const limit = STAGE_LIMITS[stage];
    const status = statusOf(rollback, stage, began, ends[stage]);
    const due = began === null || limit === null || status === 'skipped' ? null : began + limit;
    return {
      stage,
      status,
      limit_minutes: limit === null ? null : limit / MINUTE,
      due_at: isoTimeOrNull(due),
      completed_at: isoTimeOrNull(ends[stage]),
      overdue: due !== null && (ends[stage] ?? now) > due,
    };
  });
}

function endsOf(rollback: RollbackRow): Record<Stage, number | null> {
  const ticked = fromJson(rollback.checklist);
  const whenBoth = (first?: { at: number }, second?: { at: number }) =>
    first && second ? Math.max(first.at, second.at) : null;
  const lastStep = fromJson(rollback.redeploy)?.steps.find(({ percent }) => percent === 100);
  return {
    detect: rollback.detected_at,
    assess: rollback.decided_at,
    execute: rollback.status === 'completed' ? rollback.ended_at : null,
    communicate: whenBoth(ticked.status_updated, ticked.stakeholders_notified),
    investigate: whenBoth(ticked.root_cause_identified, ticked.fix_planned),
    redeploy: lastStep?.at ?? null,
  };
}

function statusOf(rollback: RollbackRow, stage: Stage, began: number | null, ended: number | null) {
  if (ended !== null) return 'done';
  if (rollback.status === 'rejected') return 'skipped';
  if (rollback.status === 'failed' && stage === 'execute') return 'failed';
  return began === null ? 'pending' : 'in_progress';
}
