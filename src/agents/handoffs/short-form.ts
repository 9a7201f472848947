import { requirePlan } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import { isoTime } from '../../kernel/clock.ts';
import { isRecord } from '../../kernel/collections.ts';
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
  const blockers = described(data.blockers, 'description');
  return {
    handoff: {
      agent: from_agent,
      timestamp: isoTime(await ctx.store.now()),
      status:
        HANDOFF_STATUSES.find((status) => status === data.status) ??
        (blockers?.length ? 'blocked' : 'complete'),
      phase: typeof data.phase === 'string' ? data.phase : (plan?.phase ?? 'development'),
      project: ctx.repository.name,
      idempotency_key: typeof data.idempotency_key === 'string' ? data.idempotency_key : undefined,
    },
    next_agent: to_agent,
    next_action: data.next_action ?? reason,
    summary: data.summary ?? reason,
    reason: data.next_action === undefined ? undefined : reason,
    verification: typeof data.verification === 'object' ? data.verification : undefined,
    blockers,
    risks: described(data.risks, 'description'),
    open_questions: described(data.open_questions, 'question'),
    data,
  };
}

/** Agents give a list or one entry, as text or as objects, and also spell out that there is none. */
function described(value: unknown, key: string): unknown[] | undefined {
  if (!Array.isArray(value) && typeof value !== 'string' && !isRecord(value)) return undefined;
  const isNone = (item: unknown) =>
    typeof item === 'string'
      ? /^(none|no|n\/a|)\.?$/i.test(item.trim())
      : isRecord(item) && Object.keys(item).length === 0;
  return [value]
    .flat()
    .filter((item) => !isNone(item))
    .map((item) => (typeof item === 'string' ? { [key]: item } : item));
}
