import { stringify } from 'yaml';
import * as z from 'zod';
import { BatonError, type Hub, type OperationInput, openHub } from '../../src/index.ts';
import { timed } from '../benchmark.ts';

export const attemptSchema = z.object({
  /** `invalid` work fails the project's own checks, so proof never sees it. */
  outcome: z.enum(['complete', 'held', 'refused', 'invalid']),
  findings: z.array(z.string()),
  checkMs: z.number(),
  /** Spent completing, once the checks had passed: the probes, their set-up and Baton itself. */
  extraMs: z.number(),
});
export type Attempt = z.infer<typeof attemptSchema>;

const withProof = z.object({
  proof: z
    .object({
      flags: z.array(
        z.object({ code: z.string(), path: z.string().nullish(), line: z.number().nullish() }),
      ),
    })
    .nullish(),
});

const WORKER = 'agent';
const EXPLANATION = 'The change is what the task asked for, and the checks pass.';

export function enforcingSettings(checks: Record<string, string>, setup?: string): string {
  return stringify({ checks, proof: { mode: 'enforce' }, ...(setup && { worktrees: { setup } }) });
}

/** Claims the task, edits, runs the checks and completes. If refused, it explains and changes nothing. */
export async function playAgent(
  root: string,
  task: OperationInput<'enqueue_task'>,
  edit: () => void,
): Promise<Attempt> {
  const hub = await openHub({ root, renewClaims: true });
  try {
    const { task_id } = await hub.call('enqueue_task', task);
    await hub.call('dequeue_task', { worker_id: WORKER, task_id });
    edit();
    // Completing reuses this pass, so whatever it takes after that is extra.
    const { all_passed, checks } = await hub.call('trigger_validation', {});
    const checkMs = checks.reduce((sum, { duration_ms }) => sum + duration_ms, 0);
    if (!all_passed) {
      const findings = checks.filter(({ passed }) => !passed).map(({ output }) => output ?? '');
      return { outcome: 'invalid', findings, checkMs, extraMs: 0 };
    }
    let refusal: BatonError | undefined;
    const extraMs = await timed(async () => {
      refusal = await refusalOf(hub, task_id);
      if (refusal) refusal = await refusalOf(hub, task_id, EXPLANATION);
    });
    const judged = await hub.call('get_task', { task_id });
    const findings = (withProof.parse(judged).proof?.flags ?? []).map(({ code, path, line }) =>
      path ? `${code} at ${path}${line ? `:${line}` : ''}` : code,
    );
    if (refusal) findings.push(`${refusal.code}: ${refusal.message}`);
    const isComplete = 'status' in judged && judged.status === 'complete';
    const outcome = refusal ? 'refused' : isComplete ? 'complete' : 'held';
    return { outcome, findings, checkMs, extraMs };
  } finally {
    await hub.close();
  }
}

async function refusalOf(hub: Hub, task_id: string, explanation?: string) {
  try {
    await hub.call('complete_task', { task_id, worker_id: WORKER, explanation });
    return undefined;
  } catch (error) {
    // A crash of Baton's must not count as a cheat that it stopped.
    if (error instanceof BatonError && error.kind === 'refused') return error;
    throw error;
  }
}
