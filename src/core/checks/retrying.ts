import type { Context } from '../../engine/context.ts';
import type { CheckCommand, CheckResult, CheckRunRow } from '../../store/schema/queue.ts';
import { hasRunAheadSince, isAheadOfTime } from './ahead.ts';
import { runCheckCommand } from './command.ts';
import type { RunPlan } from './running.ts';
import { withTurn } from './turns.ts';

/** How Node, Python, Go, Rust, Java and Ruby say that a port is taken. */
const PORT_CLASH = /EADDRINUSE|address already in use|AddrInUse/i;

/**
 * Runs one check in its turn, and again with the machine to itself for as long as its failure is in
 * doubt. Returns its last result, or undefined if the signal aborts while it waits.
 */
export async function runWithRetries(
  ctx: Context,
  run: CheckRunRow,
  check: CheckCommand,
  { plan, signal }: { plan: RunPlan; signal: AbortSignal },
): Promise<CheckResult | undefined> {
  const onWait = () => ctx.progress({ message: `Waiting for other checks before ${check.name}` });
  const need = check.exclusive ? 'exclusive' : 'shared';
  let startedAt = 0;
  const runOnce = ({ alone = false }: Pick<RunPlan, 'alone'>) =>
    withTurn(ctx, { need, isAlone: alone, signal, onWait }, () => {
      startedAt = performance.now();
      return runCheckCommand(ctx, run, check, signal, plan.hidden);
    });

  let result = await runOnce(plan);
  if (!result || result.passed || isAheadOfTime(run)) return result;
  const isClash = !plan.alone && PORT_CLASH.test(JSON.stringify([result.output, result.failures]));
  // Not every program says that its port was taken, and no attempt may be lost to a run ahead of time.
  const wasCrowded = async () => run.claim_id !== null && (await hasRunAheadSince(ctx, startedAt));
  const isDoubted =
    isClash || (!plan.alone && ((await wasCrowded()) || (await wouldQueueFix(ctx, run, result))));
  const retries = Math.max(check.retries ?? 0, isDoubted ? 1 : 0);
  for (let tries = 2; tries <= retries + 1 && !signal.aborted; tries += 1) {
    ctx.progress({ message: `Running ${check.name} again, alone` });
    result = await runOnce({ alone: true }).then((again) => again && { ...again, tries });
    if (!result || result.passed) break;
  }
  if (isClash && result?.passed) {
    ctx.warn(
      `${check.name} found a port in use, and passed when it ran alone. Have it listen on ` +
        '$BATON_PORT, or give it `exclusive: true` in baton.yaml.',
    );
  }
  return result;
}

async function wouldQueueFix(ctx: Context, run: CheckRunRow, failure: CheckResult) {
  for (const feature of ctx.workspace.features) {
    if (await feature.wouldQueueFix?.(ctx, run, failure)) return true;
  }
  return false;
}
