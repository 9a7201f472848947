import * as z from 'zod';
import { isoTime } from '../../kernel/clock.ts';
import { clip } from '../../kernel/text.ts';
import { HANDOFF_STATUSES, type HandoffRow } from '../../store/schema/handoffs.ts';

export const handoffSummary = z.object({
  handoff_id: z.string(),
  agent: z.string(),
  next_agent: z.string(),
  next_action: z.string(),
  status: z.enum(HANDOFF_STATUSES),
  phase: z.string(),
  task_id: z.string().nullable(),
  plan_id: z.string().nullable(),
  session_id: z.string().nullable(),
  escalation_id: z.string().nullable().describe('Raised by a blocked or failed handoff.'),
  created_at: z.string(),
});

const NEXT_STEPS = {
  complete: 'proceed',
  partial: 'continue',
  blocked: 'resolve_blocker',
  failed: 'escalate',
} as const;

export const handoffReceipt = handoffSummary.extend({
  valid: z.literal(true),
  repeated: z.boolean().describe('It had been recorded before, and nothing changed.'),
  next_step: z.enum(Object.values(NEXT_STEPS)),
  message: z.string(),
});

export type HandoffReceipt = z.output<typeof handoffReceipt>;

export function summaryOf(handoff: HandoffRow): z.output<typeof handoffSummary> {
  const { agent, next_agent, status, phase, task_id, plan_id, session_id } = handoff;
  return {
    handoff_id: handoff.id,
    agent,
    next_agent,
    next_action: clip(handoff.next_action, 500),
    status,
    phase,
    task_id,
    plan_id,
    session_id,
    escalation_id: handoff.decision_id,
    created_at: isoTime(handoff.created_at),
  };
}

export function receiptOf(handoff: HandoffRow, repeated: boolean): HandoffReceipt {
  const { next_agent, decision_id, task_id, status } = handoff;
  const unchecked = task_id ? ` Only complete_task completes ${task_id}.` : '';
  const messages = {
    complete: `Proceed to ${next_agent}, whose next brief includes this handoff.${unchecked}`,
    partial: `${next_agent} continues the work, with this handoff in the brief.`,
    blocked: `The blocker must be resolved first. It is in the inbox as ${decision_id}.`,
    failed: `The failure is escalated to a person as ${decision_id}.`,
  };
  const next_step = NEXT_STEPS[status];
  return { ...summaryOf(handoff), valid: true, repeated, next_step, message: messages[status] };
}
