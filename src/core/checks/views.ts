import * as z from 'zod';
import { formatDuration, isoTime } from '../../kernel/clock.ts';
import { clipStart } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import type { CheckResult, CheckRunRow } from '../../store/schema/queue.ts';
import { excerptOf } from './failures.ts';

export const checkResultView = z.object({
  name: z.string(),
  command: z.string(),
  passed: z.boolean(),
  exit_code: z.number().nullable(),
  timed_out: z.boolean(),
  duration_ms: z.number(),
  output: z.string().describe('What failed, where Baton can read that, and the end of its output.'),
});

export const checkRunView = z.object({
  check_run_id: z.string(),
  state: z.enum(['waiting', 'running', 'passed', 'failed', 'interrupted']),
  tree: z.string().nullable().describe('The git tree that was checked.'),
  reused: z.boolean().describe('An earlier pass of the same commands on the same files counted.'),
  started_at: z.string(),
  checks: z.array(checkResultView),
});
export type CheckRunView = z.output<typeof checkRunView>;

/** The checks share `room` characters of output, and failures take nearly all of it. */
export function viewCheckRun(run: CheckRunRow, room: number): CheckRunView {
  const results = fromJson(run.results);
  const share = Math.floor(room / Math.max(1, results.filter(({ passed }) => !passed).length));
  return {
    check_run_id: run.id,
    state: run.state,
    tree: run.tree,
    reused: run.reused_from !== null,
    started_at: isoTime(run.started_at),
    checks: results.map((result) => ({
      ...verdictOf(result),
      output: excerptOf(result, result.passed ? Math.ceil(room / 10) : share),
    })),
  };
}

/** A result without anything that the check printed. */
export function verdictOf(result: CheckResult) {
  const { name, command, passed, exit_code, timed_out, duration_ms } = result;
  return { name, command, passed, exit_code, timed_out, duration_ms };
}

/** `test exited with 1 (cart > adds prices)`, `build timed out after 10m`. */
export function describeFailure(result: CheckResult): string {
  if (!result.failures) return describeEnd(result);
  const { total, first } = result.failures;
  const more = total > 1 ? ` and ${total - 1} more` : '';
  return `${describeEnd(result)} (${clipStart(first[0]?.name ?? '', 100)}${more})`;
}

function describeEnd(result: CheckResult): string {
  if (result.timed_out)
    return `${result.name} timed out after ${formatDuration(result.duration_ms)}`;
  if (result.exit_code === null) return `${result.name} was killed`;
  return `${result.name} exited with ${result.exit_code}`;
}

/** An excerpt of each failed check's output under its command, in about `room` characters. */
export function failureOutput(results: readonly CheckResult[], room: number): string {
  const failed = results.filter(({ passed }) => !passed);
  const share = Math.floor(room / Math.max(1, failed.length));
  return failed.map((result) => `$ ${result.command}\n${excerptOf(result, share)}`).join('\n\n');
}

/** Where to find what an excerpt leaves out. */
export function wholeOutputAdvice(taskId: string): string {
  const ways = `get_task with part check_output, or \`baton show ${taskId} --part check_output\``;
  return `For the whole output: ${ways}.`;
}
