import type { Context, Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import { within } from '../../kernel/clock.ts';
import { refused } from '../../kernel/errors.ts';
import { listSome } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import type { GateRow } from '../../store/schema/decisions.ts';
import type { CheckRunRow } from '../../store/schema/queue.ts';
import {
  awaitRun,
  checksInterrupted,
  configuredChecks,
  describeFailure,
  failureOutput,
  findRun,
  finishRun,
  isUnfinished,
  markCollected,
  openRun,
} from '../checks/api.ts';
import { assertChecksConfigured, type Gate } from './catalogue.ts';
import { askForApproval, GATE, newRequest, readGate, saveGate } from './records.ts';

/**
 * Runs the gate's checks, and waits for them for as long as the caller can. The request reaches the
 * inbox when they end, whether or not the caller is still there.
 */
export async function requestApproval(ctx: Context, gate: Gate, summary: string | undefined) {
  const settings = await ctx.settings();
  assertChecksConfigured(settings, gate);
  const checks = gate.checks?.length === 0 ? [] : configuredChecks(settings, gate.checks);
  const deadline = performance.now() + ctx.caller.maxWaitMs;
  const { run, isNew } = await ctx.write((tx) => openRequest(tx, gate, summary, checks.length > 0));
  if (!run) return;
  if (isNew)
    await within(
      ctx.caller.maxWaitMs,
      ctx.caller.track(finishRun(ctx, run, { checks, reuse: true })),
    );

  const proof = await awaitRun(ctx, run, deadline);
  if (isUnfinished(proof)) return;
  await markCollected(ctx, proof);
  if (proof.state === 'interrupted') throw checksInterrupted();
  if (isProven(gate.checks ?? [], proof)) return;
  const results = fromJson(proof.results);
  const failures = results.filter(({ passed }) => !passed).map(describeFailure);
  throw refused(
    'GATE_CHECKS_FAILED',
    `${gate.name} cannot be requested: ${listSome(failures)}. Fix that and request it again.`,
    { gate: gate.name, output: failureOutput(results, 4000) },
  );
}

/** Returns the run to wait for, if any. A repeat joins the request that is under way. */
async function openRequest(tx: Tx, gate: Gate, summary: string | undefined, hasChecks: boolean) {
  const current = await readGate(tx, gate.name);
  if (current?.status === 'pending' || current?.status === 'approved') return {};
  const earlier = current?.check_run_id ? await findRun(tx, current.check_run_id) : undefined;
  const isUnheard =
    current?.status === 'checks_failed' && earlier?.state === 'failed' && !earlier.collected;
  if (current?.status === 'verifying' || isUnheard) return { run: earlier };

  const request = newRequest(tx, gate, summary);
  await tx.emit({ type: 'gate.requested', data: { gate: gate.name } });
  if (!hasChecks) {
    await askForApproval(tx, request);
    return {};
  }
  const run = await openRun(tx, {
    purpose: GATE,
    worktree: tx.ctx.worktree ?? tx.ctx.repository.root,
  });
  await saveGate(tx, { ...request, check_run_id: run.id });
  return { run, isNew: true };
}

/** Whether the run shows every one of the required checks passing. */
export function isProven(required: readonly string[], run: CheckRunRow | undefined): boolean {
  const results = run ? fromJson(run.results) : [];
  return required.every((check) => results.some(({ name, passed }) => name === check && passed));
}

export async function concludeRequest(tx: Tx, { data }: DomainEvent<'checks.finished'>) {
  if (data.purpose !== GATE) return;
  const request: GateRow | undefined = await tx.db
    .selectFrom('gates')
    .selectAll()
    .where('check_run_id', '=', data.check_run_id)
    .where('status', '=', 'verifying')
    .executeTakeFirst();
  if (!request) return;
  const run = await findRun(tx, data.check_run_id);
  if (data.state !== 'interrupted' && isProven(fromJson(request.required_checks), run)) {
    await askForApproval(tx, request, run);
  } else {
    await saveGate(tx, { ...request, status: 'checks_failed' });
  }
}
