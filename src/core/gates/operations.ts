import * as z from 'zod';
import { withAttachedHandoff } from '../../engine/attached-handoff.ts';
import type { Context } from '../../engine/context.ts';
import { name, worktree } from '../../engine/fields.ts';
import { defineOperation } from '../../engine/operation.ts';
import { findDecision, withdrawDecision } from '../inbox/api.ts';
import { setGateMet } from '../tasks/api.ts';
import { describeGate, type Gate, knownGates, requireGate } from './catalogue.ts';
import { obstaclesTo } from './obstacles.ts';
import { readGate } from './records.ts';
import { requestApproval } from './requests.ts';
import { gateView, viewGate } from './views.ts';

const gate = name.meta({
  description: 'G1 to G10, a sub-gate such as G5.1, or a gate of your own.',
  hint: 'such as G3 or G5.1',
});

const gateReport = gateView.extend({
  obstacles: z.array(z.string()).describe('What an approval would have to override.'),
});
export type GateReport = z.output<typeof gateReport>;

async function reportOn({ store }: Context, subject: Gate): Promise<GateReport> {
  const view = await viewGate(store, subject);
  return { ...view, obstacles: view.approved ? [] : await obstaclesTo(store, subject.name) };
}

export const requestGate = defineOperation({
  name: 'request_gate',
  description:
    "Ask a person to approve a gate. Baton first runs the gate's checks as proof; if status is " +
    'verifying, call again.',
  role: 'agent',
  tool: 'all',
  input: z.object({
    gate,
    summary: z.string().trim().optional().describe('What the approver should know.'),
    handoff: z.unknown().optional().meta({
      type: 'object',
      additionalProperties: {},
      description: 'A handoff to validate and record with the request.',
    }),
    worktree,
  }),
  output: gateReport,
  async handler(ctx, input) {
    const subject = await requireGate(ctx, input.gate);
    await withAttachedHandoff(ctx, input.handoff, {}, () =>
      requestApproval(ctx, subject, input.summary),
    );
    return reportOn(ctx, subject);
  },
});

export const checkGate = defineOperation({
  name: 'check_gate',
  description: 'Whether a gate is approved, with its proof, its conditions or why it was rejected.',
  role: 'viewer',
  tool: 'all',
  input: z.object({ gate }),
  output: gateReport,
  handler: async (ctx, input) => reportOn(ctx, await requireGate(ctx, input.gate)),
});

export const listGates = defineOperation({
  name: 'list_gates',
  description: 'Every gate, with where it stands and how many tasks wait for it.',
  role: 'viewer',
  input: z.object({}),
  output: z.object({ total: z.number(), gates: z.array(gateView) }),
  async handler(ctx) {
    const settings = await ctx.settings();
    const gates = [];
    for (const known of await knownGates(ctx)) {
      gates.push(await viewGate(ctx.store, describeGate(settings, known)));
    }
    return { total: gates.length, gates };
  },
});

export const reopenGate = defineOperation({
  name: 'reopen_gate',
  description:
    "Take back a gate's approval or request. Its tasks that have not started wait again.",
  role: 'admin',
  input: z.object({ gate, reason: z.string().trim().optional().describe('Why.') }),
  output: gateReport,
  async handler(ctx, { reason = null, ...input }) {
    const subject = await requireGate(ctx, input.gate);
    await ctx.write(async (tx) => {
      const row = await readGate(tx, subject.name);
      if (!row) return;
      const decision = await findDecision(tx, row.decision_id);
      if (decision?.status === 'open')
        await withdrawDecision(tx, decision, reason ?? 'The gate was reopened.');
      await tx.db.deleteFrom('gates').where('name', '=', row.name).execute();
      await setGateMet(tx, row.name, false);
      await tx.emit({ type: 'gate.reopened', data: { gate: row.name, reason } });
    });
    return reportOn(ctx, subject);
  },
});
