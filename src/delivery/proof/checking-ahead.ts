import { mayRunAheadOfTime } from '../../core/checks/api.ts';
import { planChecks } from '../../core/completion/api.ts';
import type { Held } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import { canBeRemembered, ProbeRunner } from './probes/probe-runner.ts';
import { runsProbes, termsOf } from './terms.ts';

/**
 * Runs the checks on a task's base while its agent works, if proof is likely to ask how they did
 * there. The signal ends that. It never rejects: proof makes the run itself if this one has not.
 */
export async function checkBaseAhead(ctx: Context, held: Held, base: string, signal: AbortSignal) {
  const { task, claim } = held;
  const { checks } = planChecks(task, claim, true);
  if (checks.length === 0 || !canBeRemembered(checks)) return;
  const runner = new ProbeRunner(ctx, { task, checks, signal }, 'proof_ahead');
  try {
    if (!mayRunAheadOfTime(await ctx.settings(), checks)) return;
    const terms = await termsOf(ctx, held);
    if (runsProbes(terms) && terms.needsChange && terms.kind !== 'docs') {
      await runner.recall({ start: base });
    }
  } catch {
    // Whatever stopped this run will stop proof's too, and be told then.
  } finally {
    await runner.close();
  }
}
