import type { Context } from '../../engine/context.ts';
import { SECOND } from '../../kernel/clock.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import { clipStart, printable } from '../../kernel/text.ts';
import { runCommand } from '../../repo/commands.ts';
import { slotVariables } from '../../repo/slots.ts';
import type { CheckCommand, CheckResult, CheckRunRow } from '../../store/schema/queue.ts';
import { runnerVariables } from './environment.ts';
import { condenseFailures, withoutPassingTests } from './failures.ts';
import { conceal, type TestFile } from './hidden-tests.ts';
import { discardLog, keepLog, openLog, Transcript } from './logs.ts';
import { xmlWrittenSince } from './report-files.ts';
import { readReports } from './reports/reading.ts';
import { packTests } from './tests.ts';

const OUTPUT_IN_RESULT = 8000;

/** Runs one check's command in the run's worktree, and reads what it says about its tests. */
export async function runCheckCommand(
  ctx: Context,
  run: Pick<CheckRunRow, 'worktree' | 'task_id'>,
  check: CheckCommand,
  signal: AbortSignal,
  hidden: readonly TestFile[] = [],
): Promise<CheckResult> {
  const log = openLog(ctx);
  const transcript = new Transcript();
  const result = await runCommand({
    command: check.run,
    wrapper: check.wrapper,
    folder: run.worktree,
    env: {
      ...runnerVariables(run.worktree, check.run),
      ...slotVariables(ctx.repository, run.worktree),
      BATON_CHECK: check.name,
      BATON_TASK_ID: run.task_id ?? undefined,
      BATON_WORKTREE: run.worktree,
      // A check runs the agent's code, which has no business with the hub's database.
      BATON_DB: undefined,
      BATON_ROOT: undefined,
    },
    timeout: check.timeout_seconds * SECOND,
    signal,
    joinsStreams: true,
    endsDetached: true,
    onOutput: (chunk) => transcript.write(chunk),
  });
  const passed = result.exitCode === 0 && !result.timedOut;
  const { text, isWhole } = transcript.finish();
  const output = maskSecrets(printable(text)).trimEnd();
  const end = clipStart(passed ? output : withoutPassingTests(output), OUTPUT_IN_RESULT);
  const needsLog = end !== output && hidden.length === 0;
  if (needsLog) await ctx.attempt('Keeping the output', async () => keepLog(ctx, log.name, output));
  else discardLog(ctx, log.name);

  // A test that is named by its path must have the same name in every checkout.
  const relative = (report: string) =>
    report.replaceAll(`file://${run.worktree}/`, '').replaceAll(`${run.worktree}/`, '');
  const written = await xmlWrittenSince(run.worktree, check.run, log.startedAt);
  const xmlFiles = written.map((xml) => relative(printable(xml)));
  const report = readReports(relative(output), xmlFiles);
  const outcome: CheckResult = {
    name: check.name,
    command: check.run,
    passed,
    exit_code: result.exitCode,
    timed_out: result.timedOut,
    duration_ms: result.duration,
    output: end,
    log: needsLog ? log.name : undefined,
    failures: passed ? undefined : condenseFailures(report.failures),
    tests: packTests(isWhole ? report : readReports('', xmlFiles)),
  };
  return hidden.length > 0 ? conceal(outcome, hidden) : outcome;
}
