import { requirePlan } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import { isoTime } from '../../kernel/clock.ts';
import { HANDOFF_STATUSES } from '../../store/schema/handoffs.ts';

export interface ShortHandoff {
  from_agent?: string | undefined;
  to_agent?: string | undefined;
  reason?: string | undefined;
  data?: Record<string, unknown> | undefined;
  planId?: string | null | undefined;
}

/**
 * Expands the four-field short form into a full handoff document, which the caller must still
 * validate.
 */
export async function shortHandoff(ctx: Context, short: ShortHandoff) {
  const { from_agent, to_agent, reason, data = {}, planId } = short;
  const plan = planId ? await requirePlan(ctx.store, planId) : undefined;
  const described = (value: unknown, key: string) =>
    Array.isArray(value)
      ? value.map((item) => (typeof item === 'string' ? { [key]: item } : item))
      : undefined;
  return {
    handoff: {
      agent: from_agent,
      timestamp: isoTime(await ctx.store.now()),
      status: HANDOFF_STATUSES.find((status) => status === data.status) ?? 'complete',
      phase: typeof data.phase === 'string' ? data.phase : (plan?.phase ?? 'development'),
      project: ctx.repository.name,
      idempotency_key: typeof data.idempotency_key === 'string' ? data.idempotency_key : undefined,
    },
    next_agent: to_agent,
    next_action: data.next_action ?? reason,
    summary: data.summary ?? reason,
    verification: typeof data.verification === 'object' ? data.verification : undefined,
    blockers: described(data.blockers, 'description'),
    risks: described(data.risks, 'description'),
    open_questions: described(data.open_questions, 'question'),
    data,
  };
}
