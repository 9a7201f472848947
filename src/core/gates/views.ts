import * as z from 'zod';
import { fromJson } from '../../store/json.ts';
import type { Reader } from '../../store/sql.ts';
import { checkRunView, findRun, viewCheckRun } from '../checks/api.ts';
import { decisionOutcome, findDecision, viewDecision } from '../inbox/api.ts';
import type { Gate } from './catalogue.ts';
import { readGate } from './records.ts';

export const gateView = z.object({
  gate: z.string(),
  title: z.string(),
  status: z.enum([
    'not_requested',
    'verifying',
    'checks_failed',
    'pending',
    'approved',
    'rejected',
  ]),
  approved: z.boolean(),
  waiting_tasks: z.number().describe('Queued tasks that it holds back.'),
  required_checks: z.array(z.string()),
  requested_by: z.string().nullable(),
  decision_id: z.string().nullable(),
  outcome: decisionOutcome.nullable().describe("Who decided and when, and a rejection's reason."),
  conditions: z.array(z.string()),
  override: z.object({ reason: z.string(), obstacles: z.array(z.string()) }).nullable(),
  proof: checkRunView.nullable(),
});
export type GateView = z.output<typeof gateView>;

export async function viewGate(reader: Reader, gate: Gate): Promise<GateView> {
  const row = await readGate(reader, gate.name);
  const approved = row?.status === 'approved';
  const decision = row && (await findDecision(reader, row.decision_id));
  const proof = row?.check_run_id ? await findRun(reader, row.check_run_id) : undefined;
  return {
    gate: gate.name,
    title: gate.title,
    status: row?.status ?? 'not_requested',
    approved,
    waiting_tasks: approved ? 0 : await countQueuedBehind(reader, gate.name),
    required_checks: gate.checks ?? [],
    requested_by: row?.requested_by ?? null,
    decision_id: decision?.id ?? null,
    outcome: decision ? viewDecision(decision).outcome : null,
    conditions: row ? fromJson(row.conditions) : [],
    override: row ? fromJson(row.override) : null,
    proof: proof ? viewCheckRun(proof, 2000) : null,
  };
}

async function countQueuedBehind(reader: Reader, gate: string): Promise<number> {
  const { total } = await reader.db
    .selectFrom('tasks')
    .select(({ fn }) => fn.count<number>('id').filterWhere('status', '=', 'queued').as('total'))
    .where('gate', '=', gate)
    .executeTakeFirstOrThrow();
  return total;
}
