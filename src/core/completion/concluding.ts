import type * as z from 'zod';
import type { Context } from '../../engine/context.ts';
import { isHandedIn } from '../lifecycle.ts';
import { type Held, type problem, reportFailure, secureClaim } from '../tasks/api.ts';
import { type FinishOptions, finishTask } from './finishing.ts';
import { negativeVerdictIn, type Report, withVerification } from './report.ts';
import { collectVerdict } from './verification.ts';

declare module '../../engine/events.ts' {
  interface EventData {
    /** What a claim has used so far, as told with a completion that may yet be refused. */
    'task.usage_reported': { claim_id: string; usage: Report['usage'] };
  }
}

/** Safe to repeat: it collects a verdict that is pending, and reports a completion that is past. */
export async function finishOnce(
  ctx: Context,
  { task, claim }: Held,
  given: Report,
  options: FinishOptions,
) {
  if (claim.state === 'completed' && isHandedIn(task)) return { task, claim };
  const report = withVerification(given, (message) => ctx.warn(message));
  const objection = negativeVerdictIn(task, report);
  if (objection) return failTask(ctx, { task, claim }, report, objection);
  const pending = await collectVerdict(ctx, claim);
  if (pending) return pending;
  const held = await secureClaim(ctx, task, claim);
  if (report.usage) {
    const data = { claim_id: held.claim.id, usage: report.usage };
    await ctx.write((tx) => tx.emit({ type: 'task.usage_reported', task: held.task, data }));
  }
  return finishTask(ctx, held, report, options);
}

export async function failTask(
  ctx: Context,
  known: Held,
  report: Report,
  error?: z.output<typeof problem>,
) {
  if (known.claim.state === 'failed') return known;
  const { task, claim } = await secureClaim(ctx, known.task, known.claim);
  const message =
    error?.message ?? report.notes ?? `${claim.worker_id} gave up, and gave no reason.`;
  const failure = { ...error, code: error?.code ?? 'FAILED', message };
  if (report.spawned_tasks?.length) ctx.warn('spawned_tasks were not added, as the task failed.');
  return reportFailure(
    ctx,
    { task, claim },
    { problem: failure, notes: report.notes, usage: report.usage },
  );
}
