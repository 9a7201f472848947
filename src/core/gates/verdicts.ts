import type { Context, Tx } from '../../engine/context.ts';
import { invalidArgument, refused } from '../../kernel/errors.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type { DecisionRow, GateRow } from '../../store/schema/decisions.ts';
import type { CheckRunRow } from '../../store/schema/queue.ts';
import type { Reader } from '../../store/sql.ts';
import {
  configuredChecks,
  describeFailure,
  failureOutput,
  findRun,
  runChecks,
} from '../checks/api.ts';
import { assertOpen, findDecision, requireDecision, resolveDecision } from '../inbox/api.ts';
import { setGateMet } from '../tasks/api.ts';
import { assertChecksConfigured, type Gate } from './catalogue.ts';
import { obstaclesTo } from './obstacles.ts';
import { askForApproval, GATE, newRequest, readGate, saveGate } from './records.ts';
import { isProven } from './requests.ts';

export interface GateVerdict {
  option: 'approve' | 'reject';
  note?: string | undefined;
  conditions?: string[] | undefined;
  /** Why the gate may pass in spite of its obstacles. */
  override?: string | undefined;
}

/**
 * Records a person's verdict. A gate can be approved with no request, but its checks must still
 * run. A verdict that names a request does not pass to one that has replaced it meanwhile.
 */
export async function decideGate(
  ctx: Context,
  gate: Gate,
  verdict: GateVerdict,
  decisionId: string | undefined,
): Promise<DecisionRow> {
  const known = await readGate(ctx.store, gate.name);
  await undecidedQuestion(ctx.store, known);
  const proof = verdict.option === 'approve' ? await gatherProof(ctx, gate, known) : undefined;

  return ctx.write(async (tx) => {
    if (decisionId !== undefined) assertOpen(await requireDecision(tx, decisionId));
    const current = (await readGate(tx, gate.name)) ?? newRequest(tx, gate, undefined);
    const decision =
      (await undecidedQuestion(tx, current)) ?? (await askForApproval(tx, current, proof));
    const row = { ...current, decision_id: decision.id };
    const { option, note = null } = verdict;
    if (option === 'reject') await reject(tx, row, verdict);
    const terms = option === 'approve' ? await approve(tx, gate, row, verdict, proof) : {};
    await resolveDecision(tx, decision, { option, answer: note, ...terms });
    return requireDecision(tx, decision.id);
  });
}

/** The request's decision, if it has one. Refuses if that has been answered. */
async function undecidedQuestion(reader: Reader, row: GateRow | undefined) {
  const decision = row && (await findDecision(reader, row.decision_id));
  const command = row?.status === 'approved' ? 'reopen' : 'request';
  if (decision) assertOpen(decision, `To decide afresh: \`baton gate ${command} ${row.name}\`.`);
  return decision;
}

/** The run that came with the request, unless it does not cover what the gate requires now. */
async function gatherProof(ctx: Context, gate: Gate, row: GateRow | undefined) {
  const earlier =
    row?.status === 'pending' && row.check_run_id
      ? await findRun(ctx.store, row.check_run_id)
      : undefined;
  if (isProven(gate.checks ?? [], earlier)) return earlier;
  const settings = await ctx.settings();
  assertChecksConfigured(settings, gate);
  const request = { purpose: GATE, worktree: ctx.worktree ?? ctx.repository.root };
  return runChecks(ctx, request, { checks: configuredChecks(settings, gate.checks), reuse: true });
}

async function approve(
  tx: Tx,
  gate: Gate,
  row: GateRow,
  verdict: GateVerdict,
  proof: CheckRunRow | undefined,
) {
  const { conditions = [], override } = verdict;
  const results = proof ? fromJson(proof.results) : [];
  const failed = results.filter(({ name, passed }) => !passed && gate.checks?.includes(name));
  const obstacles = [...failed.map(describeFailure), ...(await obstaclesTo(tx, gate.name))];
  if (obstacles.length > 0 && override === undefined) {
    const lines = [
      `${gate.name} cannot be approved as things stand:`,
      ...obstacles.slice(0, 10).map((obstacle) => `- ${obstacle}`),
      `Settle that first, or record why not: \`baton approve ${gate.name} --override REASON\`.`,
    ];
    const output = failed.length > 0 ? failureOutput(failed, 4000) : undefined;
    throw refused('GATE_OBSTRUCTED', lines.join('\n'), { gate: gate.name, obstacles, output });
  }
  const reason = obstacles.length > 0 ? (override ?? null) : null;
  await saveGate(tx, {
    ...row,
    status: 'approved',
    check_run_id: proof?.id ?? null,
    conditions: toJson(conditions),
    override: reason === null ? null : toJson({ reason, obstacles }),
  });
  await setGateMet(tx, gate.name, true);
  await tx.emit({ type: 'gate.approved', data: { gate: gate.name, conditions, override: reason } });
  return { conditions, override: reason ?? undefined };
}

async function reject(tx: Tx, row: GateRow, { note: reason }: GateVerdict) {
  if (reason === undefined) {
    throw invalidArgument(
      'reason',
      `is required, so that the next request for ${row.name} can do better.`,
    );
  }
  await saveGate(tx, { ...row, status: 'rejected' });
  await tx.emit({ type: 'gate.rejected', data: { gate: row.name, reason } });
}
