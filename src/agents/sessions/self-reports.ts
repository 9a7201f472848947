import * as z from 'zod';
import type { Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import { isoTime } from '../../kernel/clock.ts';
import { isRecord } from '../../kernel/collections.ts';
import { invalid } from '../../kernel/errors.ts';
import { describeProblems, validate } from '../../kernel/validate.ts';
import { fromJson, toJson } from '../../store/json.ts';
import {
  reportedStats,
  type SessionHandoff,
  type StatsValidationResult,
} from '../../store/schema/session-shapes.ts';
import { requireHandoff } from '../handoffs/api.ts';
import { statsOf, unobservedIn, validateStats } from './counters.ts';
import { joinPlan } from './lifecycle.ts';
import { accountOf, addCounts, findSession, patchAccount } from './records.ts';

const MOST_HANDOFFS = 50;

const selfReport = z.object({ data: z.object({ handoff_stats: reportedStats.optional() }) });

/** Keeps what an agent says as it hands off, beside the counters as they stand at that moment. */
export async function noteHandoff(tx: Tx, event: DomainEvent<'handoff.accepted'>): Promise<void> {
  const session = await findSession(tx, event.sessionId);
  if (session?.state !== 'open') return;
  const row = await requireHandoff(tx, event.data.handoff_id);
  const document = fromJson(row.document);
  const data = isRecord(document.data) ? document.data : {};
  const reason = typeof document.reason === 'string' ? document.reason : row.next_action;
  const said = { from_agent: row.agent, to_agent: row.next_agent, reason, data };
  const account = await accountOf(tx, session.id);
  const earlier = fromJson(account.handoffs).slice(1 - MOST_HANDOFFS);
  const handoffs = toJson<SessionHandoff[]>([...earlier, { ...said, at: isoTime(tx.now) }]);
  await patchAccount(tx, session.id, { handoffs });
  if (session.plan_id === null) await joinPlan(tx, session, row.plan_id);

  const isEscalation = isAsserted(data.scope_escalation) || isAsserted(data.scope_exceeded);
  if (isEscalation) await addCounts(tx, session.id, { scope_escalations: 1 });

  const reported = readSelfReport(data);
  if (!reported) return;
  const tool_call_count = session.tool_call_count - session.protocol_calls;
  const tracked = { ...statsOf(session, tx.now), tool_call_count };
  const validation = validateStats(tracked, reported, unobservedIn(session));
  // Counted now, so that it stands however the session ends. A later report replaces this one.
  const replaced = fromJson(account.stats_validation)?.discrepancies.length ?? 0;
  await addCounts(tx, session.id, { discrepancies: validation.discrepancies.length - replaced });
  await patchAccount(tx, session.id, {
    stats_validation: toJson<StatsValidationResult>(validation),
  });
}

/** Agents give a flag, a reason or a list of files, and models also spell out a "no". */
function isAsserted(value: unknown): boolean {
  if (typeof value === 'string') return !/^(false|no|none|null|0|)$/i.test(value.trim());
  return typeof value === 'object' && value !== null
    ? Object.keys(value).length > 0
    : Boolean(value);
}

function readSelfReport({ handoff_stats }: Record<string, unknown>) {
  const result = validate(selfReport, { data: { handoff_stats } });
  if (result.ok) return result.value.data.handoff_stats;
  const field = result.problems[0]?.field;
  throw invalid('INVALID_ARGUMENT', describeProblems(result.problems), { field });
}
