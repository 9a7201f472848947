import * as z from 'zod';
import type { Reply } from '../../engine/feature.ts';
import { invalid, toBatonError } from '../../kernel/errors.ts';
import { clip } from '../../kernel/text.ts';
import { describeProblems, validate } from '../../kernel/validate.ts';

const texts = z.record(z.string(), z.string()).default({});

/** The part of Alertmanager's webhook that Baton reads. */
export const alertGroup = z.object({
  alerts: z.array(
    z.object({ status: z.enum(['firing', 'resolved']), labels: texts, annotations: texts }),
  ),
});
type Alert = z.output<typeof alertGroup>['alerts'][number];

/** An alert's labels and annotations are read under the names of `report_health`'s arguments. */
const READINGS = ['error_rate_percent', 'response_time_p95_ms'];
const TRIGGERS = ['data_corruption', 'security_vulnerability', 'p0_bug'];
const FIELDS = ['version', 'baseline_p95_ms', 'deployment_id', ...READINGS, ...TRIGGERS];

/**
 * Makes a health report of each firing alert. A resolved one is none: its annotations still hold
 * the last bad reading. One alert that is unusable does not hold up the others.
 */
export async function takeAlerts(body: unknown, report: (input: object) => Promise<Reply>) {
  const group = validate(alertGroup, body);
  if (!group.ok) {
    const problems = describeProblems(group.problems);
    throw invalid('INVALID_ARGUMENT', `This is not Alertmanager's webhook. ${problems}`);
  }
  const reports: Reply[] = [];
  const ignored: { alert: string; reason: string }[] = [];
  for (const alert of group.value.alerts.filter(({ status }) => status === 'firing')) {
    try {
      reports.push(await report(healthReportOf(alert)));
    } catch (cause) {
      const error = toBatonError(cause);
      if (error.kind !== 'invalid') throw error;
      ignored.push({ alert: clip(alert.labels.alertname ?? '', 100), reason: error.message });
    }
  }
  // Alertmanager shows its operator nothing of a success, so a rule that is useless must fail.
  const [first] = ignored;
  if (first && reports.length === 0) {
    throw invalid('UNUSABLE_ALERT', `Alert "${first.alert}": ${first.reason}`, { ignored });
  }
  return { reports, ignored };
}

function healthReportOf({ labels, annotations }: Alert): object {
  const said = { ...labels, ...annotations };
  const hasFinding =
    READINGS.some((name) => /\d/.test(said[name] ?? '')) ||
    TRIGGERS.some((name) => said[name] === 'true');
  // A report with no finding would put the version on record as healthy.
  if (!hasFinding) {
    const wanted = `a number in ${READINGS.join(' or ')}, or "true" in ${TRIGGERS.join(' or ')}`;
    throw invalid('UNUSABLE_ALERT', `Its labels or annotations need ${wanted}.`);
  }
  return {
    ...Object.fromEntries(Object.entries(said).filter(([name]) => FIELDS.includes(name))),
    details: said.summary ?? said.description ?? said.alertname,
  };
}
