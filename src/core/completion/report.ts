import * as z from 'zod';
import { refused } from '../../kernel/errors.ts';
import { listSome } from '../../kernel/text.ts';
import { validate } from '../../kernel/validate.ts';
import { fromJson } from '../../store/json.ts';
import type { CheckCommand, ClaimRow, Evidence, TaskRow } from '../../store/schema/queue.ts';
import { newTask, usage } from '../tasks/api.ts';

const paths = z.array(z.string()).optional();

const verification = z.looseObject({
  all_passed: z.boolean().optional(),
  checks: z
    .array(
      z.looseObject({
        name: z.string().optional(),
        passed: z.boolean().optional(),
        command: z.string().optional(),
      }),
    )
    .optional(),
  commands_executed: z
    .array(z.looseObject({ command: z.string().optional(), exit_code: z.number().optional() }))
    .optional()
    .meta({ unlisted: true }),
});

/** What a worker says about finished work. Where checks are configured, none of it decides. */
export const reportFields = {
  notes: z
    .string()
    .optional()
    .meta({ description: 'For whoever follows.', hint: 'for whoever follows' }),
  explanation: z.string().trim().max(4000).optional().meta({
    description: 'The answer to what proof found, where the work is right all the same.',
    hint: 'only when asked',
  }),
  output: z
    .looseObject({
      files_created: paths,
      files_modified: paths,
    })
    .optional()
    .describe('What was made. A file named as created must exist.'),
  verification: verification.optional().describe('The checks that the worker ran itself.'),
  spawned_tasks: z
    .array(newTask.meta({ opaque: true }))
    .max(200)
    .optional()
    .meta({
      description: 'Follow-up tasks, added only if this one completes.',
      hint: 'as enqueue_task',
    }),
  commit: z
    .string()
    .trim()
    .regex(/^[0-9a-f]{7,64}$/i, "must be a commit's id, in hexadecimal.")
    .optional()
    .meta({
      description: 'Over HTTP: the pushed commit for Baton to check.',
      hint: 'over HTTP only',
    }),
  usage: usage.optional().meta({ description: 'Tokens and money spent on this claim.' }),
};

export type Report = z.output<z.ZodObject<typeof reportFields>>;

/** Many prompts have a worker put its proof inside `output`, which may hold anything under that name. */
export function withVerification(report: Report, warn: (message: string) => void): Report {
  const inside = report.output?.verification;
  if (report.verification || !inside) return report;
  const read = validate(verification, inside);
  if (read.ok) return { ...report, verification: read.value };
  warn('output.verification is kept, but counts as proof only in the shape of verification.');
  return report;
}

/** Work of these types often changes no file, and then has nothing for the project's checks to test. */
export const NON_CODING_TYPES = ['planning', 'validation', 'coordination'];

export interface CheckPlan {
  checks: CheckCommand[];
  waived: string[];
  /** Whether the project has checks that would have applied to this task at all. */
  isConfigured: boolean;
}

export function planChecks(task: TaskRow, claim: ClaimRow, hasChanges: boolean): CheckPlan {
  const fixed = fromJson(claim.checks);
  const isExempt = NON_CODING_TYPES.includes(task.type) && !hasChanges && task.checks === null;
  const applicable = isExempt ? [] : fixed;
  const waivers = fromJson(task.waivers).map(({ check }) => check);
  return {
    checks: applicable.filter(({ name }) => !waivers.includes(name)),
    waived: applicable.filter(({ name }) => waivers.includes(name)).map(({ name }) => name),
    isConfigured: fixed.length > 0,
  };
}

/** The names of what the worker itself says failed. */
function reportedFailures({ verification }: Report): string[] {
  const failures = [
    ...(verification?.checks ?? []).filter(({ passed }) => passed === false),
    ...(verification?.commands_executed ?? []).filter(({ exit_code }) => Boolean(exit_code)),
  ].map((entry) => String(entry.name ?? entry.command ?? 'a check'));
  return failures.length === 0 && verification?.all_passed === false ? ['all_passed'] : failures;
}

/**
 * A validation task asks whether something is in order. "No" is an answer and not a slip to be
 * corrected, but it must not let what waits for the task go ahead.
 */
export function negativeVerdictIn(task: TaskRow, report: Report) {
  const failures = reportedFailures(report);
  if (task.type !== 'validation' || failures.length === 0) return undefined;
  const named = failures.filter((name) => name !== 'all_passed');
  const parts = [report.notes, named.length > 0 && `Failed: ${listSome(named)}.`].filter(Boolean);
  const message = parts.join(' ') || 'Its worker gave no reason.';
  return { code: 'NEGATIVE_VERDICT', message, recoverable: false };
}

/** The evidence that a worker's own report gives, where Baton has not seen every check pass. */
export function evidenceOfSelfReport(report: Report): Evidence {
  const { all_passed, checks = [], commands_executed = [] } = report.verification ?? {};
  const claimsPass =
    all_passed ||
    checks.some(({ passed }) => passed) ||
    commands_executed.some(({ exit_code }) => exit_code === 0);
  return claimsPass && reportedFailures(report).length === 0 ? 'reported' : 'none';
}

/** With no checks of Baton's to go by, a report of failure is believed, and silence is not enough. */
export function assertSelfReportSuffices(task: TaskRow, report: Report, isRequired: boolean): void {
  const failures = reportedFailures(report);
  if (failures.length > 0) {
    throw refused(
      'VERIFICATION_FAILED',
      `${task.id} is not complete: your own verification reports failure (${listSome(failures)}). ` +
        'Fix that and call again, or give up with status "failed".',
      { task_id: task.id },
    );
  }
  if (!isRequired || evidenceOfSelfReport(report) === 'reported') return;
  throw refused(
    'VERIFICATION_REQUIRED',
    `verification: Baton has no checks to run for ${task.id}, so test the work yourself and report ` +
      'it, as in {"all_passed": true, "checks": [{"name": "test", "passed": true}]}.',
    { task_id: task.id, field: 'verification' },
  );
}
