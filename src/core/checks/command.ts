import { SECOND } from '../../kernel/clock.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import { runCommand } from '../../repo/commands.ts';
import type { CheckCommand, CheckResult, CheckRunRow } from '../../store/schema/queue.ts';

/** Runs one check's command in the run's worktree. */
export async function runCheckCommand(
  run: CheckRunRow,
  check: CheckCommand,
  signal: AbortSignal,
): Promise<CheckResult> {
  const result = await runCommand({
    command: check.run,
    wrapper: check.wrapper,
    folder: run.worktree,
    env: {
      BATON_CHECK: check.name,
      BATON_TASK_ID: run.task_id ?? undefined,
      BATON_WORKTREE: run.worktree,
      // A check runs the agent's code, which has no business with the hub's database.
      BATON_DB: undefined,
      BATON_ROOT: undefined,
    },
    timeout: check.timeout_seconds * SECOND,
    signal,
  });
  return {
    name: check.name,
    command: check.run,
    passed: result.exitCode === 0 && !result.timedOut,
    exit_code: result.exitCode,
    timed_out: result.timedOut,
    duration_ms: result.duration,
    output: maskSecrets(result.output),
  };
}
