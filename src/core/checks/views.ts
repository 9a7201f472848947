import * as z from 'zod';
import { formatDuration, isoTime } from '../../kernel/clock.ts';
import { clipStart } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import type { CheckResult, CheckRunRow } from '../../store/schema/queue.ts';

export const checkResultView = z.object({
  name: z.string(),
  command: z.string(),
  passed: z.boolean(),
  exit_code: z.number().nullable(),
  timed_out: z.boolean(),
  duration_ms: z.number(),
  output: z.string().describe('The end of its output.'),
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
      ...result,
      output: clipStart(result.output, result.passed ? Math.ceil(room / 10) : share),
    })),
  };
}

/** `test exited with 1`, `build timed out after 10m`. */
export function describeFailure(result: CheckResult): string {
  if (result.timed_out)
    return `${result.name} timed out after ${formatDuration(result.duration_ms)}`;
  if (result.exit_code === null) return `${result.name} was killed`;
  return `${result.name} exited with ${result.exit_code}`;
}

/** The end of each failed check's output under its command, in about `room` characters. */
export function failureOutput(results: readonly CheckResult[], room: number): string {
  const failed = results.filter(({ passed }) => !passed);
  const share = Math.floor(room / Math.max(1, failed.length));
  return failed
    .map(({ command, output }) => `$ ${command}\n${clipStart(output, share)}`)
    .join('\n\n');
}
