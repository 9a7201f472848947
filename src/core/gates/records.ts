import type { Tx } from '../../engine/context.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type { DecisionRow, GateRow } from '../../store/schema/decisions.ts';
import type { CheckRunRow, TaskRow } from '../../store/schema/queue.ts';
import { compiled, type Reader } from '../../store/sql.ts';
import { describeFailure } from '../checks/api.ts';
import { raiseDecision } from '../inbox/api.ts';
import { gateName, patchTask, recountWaits } from '../tasks/api.ts';
import { type Gate, labelOf } from './catalogue.ts';

declare module '../../engine/events.ts' {
  interface EventData {
    'gate.requested': { gate: string };
    'gate.approved': { gate: string; conditions: string[]; override: string | null };
    'gate.rejected': { gate: string; reason: string };
    'gate.reopened': { gate: string; reason: string | null };
    'gate.skipped': { gate: string; reason: string };
  }
}

/** The purpose of the check runs that are a gate's proof, and the topic of its decisions. */
export const GATE = 'gate';

const selectByName = compiled((db, { name }: { name: string }) =>
  db.selectFrom('gates').selectAll().where('name', '=', name),
);

export async function readGate(reader: Reader, name: string): Promise<GateRow | undefined> {
  return (await selectByName(reader, { name }))[0];
}

export async function isGateApproved(reader: Reader, name: string): Promise<boolean> {
  return (await readGate(reader, gateName(name)))?.status === 'approved';
}

export async function saveGate(tx: Tx, row: GateRow): Promise<GateRow> {
  await tx.db
    .insertInto('gates')
    .values(row)
    .onConflict((conflict) => conflict.column('name').doUpdateSet(row))
    .execute();
  return row;
}

/** A request as it begins. Earlier ones for the gate remain as closed decisions. */
export function newRequest(tx: Tx, gate: Gate, summary: string | undefined): GateRow {
  return {
    name: gate.name,
    title: gate.title,
    status: 'verifying',
    summary: summary ?? null,
    requested_by: tx.ctx.actor,
    required_checks: toJson(gate.checks ?? []),
    check_run_id: null,
    decision_id: null,
    conditions: toJson([]),
    override: null,
  };
}

/** Puts the request in the inbox, with what the checks found. */
export async function askForApproval(
  tx: Tx,
  row: GateRow,
  proof?: CheckRunRow,
): Promise<DecisionRow> {
  const results = proof ? fromJson(proof.results) : [];
  const isSound = results.every(({ passed }) => passed);
  const findings = results.map(
    (result) => `- ${result.passed ? `${result.name} passed` : describeFailure(result)}`,
  );
  const evidence = proof
    ? [`Baton ran these checks on tree ${proof.tree}:`, ...findings]
    : ['No checks were run.'];
  const decision = await raiseDecision(tx, {
    kind: 'gate',
    topic: GATE,
    subject: row.name,
    severity: 'high',
    summary: `Approve gate ${labelOf(row)}?`,
    details: [row.summary, evidence.join('\n')].filter(Boolean).join('\n\n'),
    options: [
      { option: 'approve', description: 'Let the tasks behind it start.', recommendation: isSound },
      { option: 'reject', description: 'Keep it closed, and say why.', recommendation: !isSound },
    ],
  });
  await saveGate(tx, { ...row, status: 'pending', decision_id: decision.id });
  return decision;
}

/** Lets one task start without its gate, which stays closed for all others. */
export async function exemptFromGate(tx: Tx, gated: TaskRow, reason: string): Promise<void> {
  if (gated.gate === null) return;
  const task = await patchTask(tx, gated, { gate: null });
  await recountWaits(tx, [task.id]);
  await tx.emit({ type: 'gate.skipped', task, data: { gate: gated.gate, reason } });
}
