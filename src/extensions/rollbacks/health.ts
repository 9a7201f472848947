import type { Tx } from '../../engine/context.ts';
import { formatDuration } from '../../kernel/clock.ts';
import { fromJson, toFlag } from '../../store/json.ts';
import type { Incident, RollbackRow, Trigger } from '../../store/schema/rollbacks.ts';
import { observeRecovery } from './aftermath.ts';
import { isUnsettled, proposeRollback } from './proposals.ts';
import { rollbacksIn } from './records.ts';
import {
  ERROR_LIMIT_PERCENT,
  errorStreak,
  isOverErrorLimit,
  type MetTrigger,
  metTrigger,
  SUSTAINED,
  slowdown,
  spanOf,
  sustainedErrors,
} from './triggers.ts';
import { baselineP95, findSuccessor, noteVersion, samplesAround, storeSample } from './versions.ts';

export interface HealthReport {
  version: string;
  at: number;
  error_rate_percent?: number | undefined;
  response_time_p95_ms?: number | undefined;
  baseline_p95_ms?: number | undefined;
  /** The triggers that the reporter asserts, rather than Baton measures. */
  asserted: Trigger[];
  details?: string | undefined;
  incident: Incident;
}

export interface HealthVerdict {
  healthy: boolean;
  findings: MetTrigger[];
  rollback?: RollbackRow | undefined;
  /** Why a bad report led to nothing new. */
  note?: string | undefined;
}

/** Stores one report, and opens a rollback if it meets a trigger that nothing has dealt with. */
export async function takeHealthReport(tx: Tx, report: HealthReport): Promise<HealthVerdict> {
  const { version, at } = report;
  const known = await noteVersion(tx, version, at);
  const history = await rollbacksIn(tx).where('from_version', '=', version).execute();
  const baseline = report.baseline_p95_ms ?? (await baselineP95(tx, known));
  const slow = slowdown(report.response_time_p95_ms, baseline);
  // Once a person has accepted the new speed, the version can be healthy at that speed.
  const isTooSlow = slow !== undefined && !rejectionOf(history, slow);
  const healthy =
    report.asserted.length === 0 && !isOverErrorLimit(report.error_rate_percent) && !isTooSlow;
  const sample = {
    version,
    at,
    error_rate_percent: report.error_rate_percent ?? null,
    response_time_p95_ms: report.response_time_p95_ms ?? null,
    healthy: toFlag(healthy),
  };
  await storeSample(tx, known, sample);
  const samples = await samplesAround(tx, version, at);
  await observeRecovery(tx, sample, samples);
  if (healthy) return { healthy, findings: [] };

  const streak = errorStreak(samples);
  const asserted = report.asserted.map((trigger) => metTrigger(trigger, report.details));
  const findings = [...asserted, sustainedErrors(streak), slow].filter((found) => !!found);
  if (findings.length === 0) {
    const span = spanOf(streak);
    const soFar = span === 0 ? 'in this one report' : `for ${formatDuration(span)}`;
    const note = `Errors are over ${ERROR_LIMIT_PERCENT}% ${soFar}; ${formatDuration(SUSTAINED)} of that triggers a rollback.`;
    return { healthy, findings, note };
  }

  const settled = await alreadyDealtWith(tx, history, findings, at);
  if (settled) return { healthy, findings, ...settled };
  const successor = await findSuccessor(tx, known, at);
  const rollback = await proposeRollback(tx, {
    version,
    at,
    findings: findings.filter((finding) => !rejectionOf(history, finding)),
    incident: report.incident,
    doubt: successor && `The report is older than ${successor}, which may have replaced it.`,
  });
  return { healthy, findings, rollback };
}

/** Monitoring repeats itself, and reports that were on their way still arrive after a rollback. */
async function alreadyDealtWith(
  tx: Tx,
  history: RollbackRow[],
  findings: MetTrigger[],
  at: number,
) {
  const [latest] = history;
  if (!latest) return undefined;
  if (latest.status === 'completed' || latest.status === 'failed') {
    const isEcho = at <= Math.max(latest.ended_at ?? 0, latest.triggered_at) + SUSTAINED;
    if (isEcho || (await isUnsettled(tx, latest))) {
      return { rollback: latest, note: 'Nothing is run again.' };
    }
  }
  const rejections = findings.map((finding) => rejectionOf(history, finding));
  if (rejections.includes(undefined)) return undefined;
  return { rollback: rejections[0], note: 'To ask again, call request_rollback.' };
}

function rejectionOf(history: readonly RollbackRow[], { trigger }: MetTrigger) {
  return history.find(
    (rollback) =>
      rollback.status === 'rejected' &&
      fromJson(rollback.triggers).some((name) => name === trigger),
  );
}
