import { MINUTE } from '../../kernel/clock.ts';
import { sum } from '../../kernel/collections.ts';
import { fromJson } from '../../store/json.ts';
import {
  type Counter,
  counter,
  type HandoffStats,
  type ReportedStats,
  type StatsValidationResult,
} from '../../store/schema/session-shapes.ts';
import type { Counts, SessionRow } from '../../store/schema/sessions.ts';

export const COUNTERS = counter.options;

/** Baton sees these only through `memory_filesystem` or a client's hooks. */
export const FILE_COUNTERS: readonly Counter[] = [
  'files_read',
  'files_modified',
  'unsolicited_context_reads',
];

const CALL_COUNTERS: readonly Counter[] = ['tool_call_count', 'tool_retries'];

export const COUNT_NAMES = [
  ...COUNTERS,
  'protocol_calls',
  'steps_verified',
  'refused_completions',
  'first_tries',
  'first_try_passes',
  'discrepancies',
] as const satisfies (keyof Counts)[];

/** An object with a value for each of the names. */
export function tabulate<Name extends string, Value>(
  names: readonly Name[],
  valueFor: (name: Name) => Value,
): Record<Name, Value> {
  return Object.fromEntries(names.map((name) => [name, valueFor(name)])) as Record<Name, Value>;
}

export function sumCounts(parts: readonly Counts[]): Counts {
  return tabulate(COUNT_NAMES, (name) => sum(parts.map((part) => part[name])));
}

export const NO_COUNTS = sumCounts([]);

export function durationCategory(span: number): HandoffStats['duration_category'] {
  if (span < 2 * MINUTE) return 'quick';
  return span <= 10 * MINUTE ? 'moderate' : 'extended';
}

export function durationOf(session: SessionRow, now: number): number {
  return (session.ended_at ?? now) - session.started_at;
}

export function toStats(counts: Counts, span: number): HandoffStats {
  return {
    ...tabulate(COUNTERS, (name) => counts[name]),
    duration_category: durationCategory(span),
  };
}

export function statsOf(session: SessionRow, now: number): HandoffStats {
  return toStats(session, durationOf(session, now));
}

/** The counters that nothing observed in this session, so that their zero is not a measurement. */
export function unobservedIn(session: SessionRow): Counter[] {
  const watched = fromJson(session.watched);
  // A runner's agent may work with no hooks, and without one call to Baton.
  const isUnheard = session.client === null && session.tool_call_count === 0;
  const calls = isUnheard ? CALL_COUNTERS.filter((name) => session[name] === 0) : [];
  return [...FILE_COUNTERS.filter((name) => !watched.includes(name)), ...calls];
}

/** The counters that none of the sessions observed, if there are any. */
export function unobservedInAll(sessions: SessionRow[]): Counter[] | undefined {
  const [first = [], ...others] = sessions.map(unobservedIn);
  const unobserved = first.filter((name) => others.every((names) => names.includes(name)));
  return unobserved.length > 0 ? unobserved : undefined;
}

/** A session's counts, split among the plans that it has worked on. `''` stands for no plan. */
export function countsByPlan(session: SessionRow): Record<string, Counts> {
  const { [session.plan_id ?? '']: _resumed, ...others } = fromJson(session.earlier_plans);
  const elsewhere = sumCounts(Object.values(others));
  const here = tabulate(COUNT_NAMES, (name) => session[name] - elsewhere[name]);
  return { ...others, [session.plan_id ?? '']: here };
}

/** Compares only the counters that the agent gave and Baton observed. The duration is never compared. */
export function validateStats(
  tracked: HandoffStats,
  reported: ReportedStats,
  unobserved: readonly Counter[],
): StatsValidationResult {
  const discrepancies = COUNTERS.filter((name) => !unobserved.includes(name)).flatMap((metric) => {
    const [expected, actual] = [tracked[metric], reported[metric]];
    return actual === undefined || actual === expected ? [] : [{ metric, expected, actual }];
  });
  return {
    matches: discrepancies.length === 0,
    discrepancies,
    mcp_tracked: tracked,
    agent_reported: reported,
  };
}
