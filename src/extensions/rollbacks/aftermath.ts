import type { Tx } from '../../engine/context.ts';
import { invalidArgument, refused } from '../../kernel/errors.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type {
  ChecklistItem,
  PostChecks,
  Redeploy,
  RollbackRow,
} from '../../store/schema/rollbacks.ts';
import { clearRollout, type Sources } from './clearances.ts';
import { APPROVED_STATUSES, patchRollback, rollbacksIn, tick } from './records.ts';
import { isOverErrorLimit, latestStreak, SUSTAINED, spanOf } from './triggers.ts';
import type { Sample } from './versions.ts';

const ROLLOUT_PERCENTS = [10, 50, 100] as const;

/** Follows a restored version until it has been healthy for five minutes. */
export async function observeRecovery(tx: Tx, sample: Sample, recent: Sample[]): Promise<void> {
  const restored = await rollbacksIn(tx)
    .where('status', '=', 'completed')
    .limit(1)
    .executeTakeFirst();
  if (restored?.to_version !== sample.version) return;
  const restoredAt = restored.ended_at ?? 0;
  if (sample.at < restoredAt || fromJson(restored.checklist).monitoring_stable) return;

  const earlier = fromJson(restored.post_checks);
  const post_checks = toJson<PostChecks>({
    ...earlier,
    error_rate_percent: sample.error_rate_percent ?? earlier.error_rate_percent,
    response_time_p95_ms: sample.response_time_p95_ms ?? earlier.response_time_p95_ms,
  });
  const calm = latestStreak(recent, ({ at, healthy }) => healthy === 1 && at >= restoredAt);
  const seen: ChecklistItem[] = [];
  if (sample.error_rate_percent !== null && !isOverErrorLimit(sample.error_rate_percent)) {
    seen.push('error_rate_normalized');
  }
  if (spanOf(calm) >= SUSTAINED) seen.push('monitoring_stable');
  await tick(tx, await patchRollback(tx, restored, { post_checks }), seen, 'health reports');
}

/** Records one step of the fix's rollout. Baton does not deploy; it refuses a step out of turn. */
export async function advanceRedeploy(
  tx: Tx,
  rollback: RollbackRow,
  step: { version?: string | undefined; percent: number; sources: Sources },
): Promise<Redeploy> {
  const earlier = fromJson(rollback.redeploy);
  const version = step.version ?? earlier?.version;
  if (version === undefined) {
    throw invalidArgument('redeploy_version', 'is required for the first step; name the fix.');
  }
  await assertFitToDeploy(tx, rollback, version);
  const steps = earlier?.version === version ? earlier.steps : [];
  if (earlier && steps.some(({ percent }) => percent === step.percent)) return earlier;

  const next = ROLLOUT_PERCENTS[steps.length];
  if (step.percent !== next) {
    const message = `${version} goes out to 10%, 50% and 100% in turn. The next step is ${next}%.`;
    throw refused('STEP_OUT_OF_TURN', message);
  }
  const previous = steps.at(-1);
  if (previous) await assertHealthySince(tx, version, previous);
  const clearances = previous
    ? earlier?.clearances
    : await clearRollout(tx, rollback, step.sources);
  return {
    version,
    clearances,
    steps: [...steps, { percent: next, at: tx.now, by: tx.ctx.actor }],
  };
}

async function assertFitToDeploy(tx: Tx, rollback: RollbackRow, version: string): Promise<void> {
  if (rollback.status !== 'completed') {
    const message = `${rollback.id} is ${rollback.status}. A redeploy follows a completed rollback.`;
    throw refused('INVALID_TRANSITION', message);
  }
  if (rollback.root_cause === null) {
    throw refused('ROOT_CAUSE_REQUIRED', `Record the root cause of ${rollback.id} first.`);
  }
  const condemned = await rollbacksIn(tx)
    .where('from_version', '=', version)
    .where('status', 'in', APPROVED_STATUSES)
    .executeTakeFirst();
  if (!condemned) return;
  const message = `${version} was rolled back (${condemned.id}). Give the fix a version of its own.`;
  throw refused('VERSION_ROLLED_BACK', message);
}

async function assertHealthySince(tx: Tx, version: string, step: Redeploy['steps'][number]) {
  const latest = await tx.db
    .selectFrom('health_samples')
    .select('healthy')
    .where('version', '=', version)
    .where('at', '>=', step.at)
    .orderBy('at', 'desc')
    .orderBy('id', 'desc')
    .limit(1)
    .executeTakeFirst();
  if (!latest) {
    const lack = `${version} has had no health report since it reached ${step.percent}%, so it stays there.`;
    throw refused('ROLLOUT_UNOBSERVED', `${lack} Send one with report_health or \`baton health\`.`);
  }
  if (latest.healthy !== 0) return;
  const message = `The latest report on ${version} is not healthy, so it stays at ${step.percent}%.`;
  throw refused('ROLLOUT_UNHEALTHY', message);
}
