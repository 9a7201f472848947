import { formatDuration, MINUTE } from '../../kernel/clock.ts';
import { clip, oneLine } from '../../kernel/text.ts';
import { type RollbackRow, TRIGGER_NAMES, type Trigger } from '../../store/schema/rollbacks.ts';

export const ERROR_LIMIT_PERCENT = 5;
export const SUSTAINED = 5 * MINUTE;
/**
 * The longest gap between two readings over which an error rate still counts as sustained. It allows
 * for reports that are due every two minutes, and so come a little later than that.
 */
const LONGEST_GAP = 2.5 * MINUTE;
const SLOWDOWN_LIMIT = 1.5;

interface TriggerRule {
  title: string;
  severity: RollbackRow['severity'];
  isAutomatic: boolean;
  /** The words by which people name this trigger. */
  pattern: RegExp;
}

export const TRIGGERS: Record<Trigger, TriggerRule> = {
  data_corruption: {
    title: 'Data corruption detected',
    severity: 'critical',
    isAutomatic: true,
    pattern: /^data corruption( detected)?$/,
  },
  error_rate: {
    title: 'Error rate >5% for 5 min',
    severity: 'critical',
    isAutomatic: true,
    pattern: /\berror rate\b/,
  },
  security_vulnerability: {
    title: 'Security vulnerability',
    severity: 'critical',
    isAutomatic: false,
    pattern: /\b(security|vulnerability|cve)\b/,
  },
  p0_bug: {
    title: 'P0 bug in production',
    severity: 'critical',
    isAutomatic: false,
    pattern: /\bp0\b/,
  },
  performance_degradation: {
    title: 'Performance degradation >50%',
    severity: 'high',
    isAutomatic: false,
    pattern: /\b(performance|latency|slow)/,
  },
};

/** A trigger that is met. One with no name is a person's or an agent's own reason. */
export interface MetTrigger {
  trigger: Trigger | undefined;
  reason: string;
  /** When the trouble began, if that was before it met the trigger. */
  onset?: number;
}

export function metTrigger(trigger: Trigger, detail?: string): MetTrigger {
  const { title } = TRIGGERS[trigger];
  return { trigger, reason: detail ? `${title}: ${clip(oneLine(detail), 500)}` : title };
}

/**
 * The trigger that some words name. Data corruption rolls back by itself, so it must be named
 * exactly: "no data corruption so far" is not a report of it.
 */
export function recogniseTrigger(words: string): Trigger | undefined {
  const folded = oneLine(words).toLowerCase().replace(/[_-]/g, ' ');
  return TRIGGER_NAMES.find((name) => TRIGGERS[name].pattern.test(folded));
}

export interface Reading {
  at: number;
  error_rate_percent: number | null;
}

/** The unbroken run of readings that passes the test and ends with the latest. Oldest first. */
export function latestStreak<Sample extends { at: number }>(
  oldestFirst: readonly Sample[],
  holds: (sample: Sample) => boolean,
): Sample[] {
  const streak: Sample[] = [];
  for (const sample of oldestFirst.toReversed()) {
    const later = streak.at(-1);
    if (!holds(sample) || (later && later.at - sample.at > LONGEST_GAP)) break;
    streak.push(sample);
  }
  return streak.reverse();
}

export function spanOf(streak: readonly { at: number }[]): number {
  return (streak.at(-1)?.at ?? 0) - (streak[0]?.at ?? 0);
}

export function isOverErrorLimit(rate: number | null | undefined): boolean {
  return (rate ?? 0) > ERROR_LIMIT_PERCENT;
}

/** A reading with no error rate neither continues a streak nor breaks it. */
export function errorStreak(oldestFirst: readonly Reading[]): Reading[] {
  const rated = oldestFirst.filter((reading) => reading.error_rate_percent !== null);
  return latestStreak(rated, (reading) => isOverErrorLimit(reading.error_rate_percent));
}

export function sustainedErrors(streak: readonly Reading[]): MetTrigger | undefined {
  if (spanOf(streak) < SUSTAINED) return undefined;
  const lowest = streak.reduce(
    (low, reading) => Math.min(low, reading.error_rate_percent ?? 0),
    100,
  );
  const detail = `at least ${Number(lowest.toFixed(2))}% in all ${streak.length} reports over ${formatDuration(spanOf(streak))}`;
  return { ...metTrigger('error_rate', detail), onset: streak[0]?.at };
}

export function slowdown(p95: number | undefined, baseline: number | undefined) {
  if (p95 === undefined || !baseline || p95 <= baseline * SLOWDOWN_LIMIT) return undefined;
  return metTrigger('performance_degradation', `p95 is ${p95} ms, against ${baseline} ms before`);
}
