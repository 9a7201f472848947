import { DAY, HOUR, MINUTE, SECOND } from '../../../../src/kernel/clock.ts';

const STEPS = [
  ...[1, 5, 15, 30].map((count) => count * SECOND),
  ...[1, 2, 5, 10, 15, 30].map((count) => count * MINUTE),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 7, 30, 90].map((count) => count * DAY),
];

/** Round local times between two moments, each with its label. */
export function ticksBetween(start: number, end: number, mostTicks: number) {
  const step = STEPS.find((length) => (end - start) / length <= mostTicks) ?? 365 * DAY;
  const zone = new Date(start).getTimezoneOffset() * MINUTE;
  const format = new Intl.DateTimeFormat(undefined, formatFor(step));
  const ticks = [];
  for (let at = Math.ceil((start - zone) / step) * step + zone; at <= end; at += step) {
    ticks.push({ at, label: format.format(at) });
  }
  return ticks;
}

function formatFor(step: number): Intl.DateTimeFormatOptions {
  if (step >= DAY) return { month: 'short', day: 'numeric' };
  if (step >= 6 * HOUR) return { weekday: 'short', hour: 'numeric' };
  return { timeStyle: step < MINUTE ? 'medium' : 'short' };
}

export interface Interval {
  start: number;
  end: number;
}

/** What is drawn: one span, or a crowd of short ones. */
export interface Bar<Span> extends Interval {
  spans: [Span, ...Span[]];
  track: number;
}

/** So few spans are stacked, and more are drawn as one. */
const MOST_STACKED = 2;

/**
 * Lays out spans, oldest first, so that no bar hides another, though none is narrower than
 * `shortest`. With `mayCrowd`, short spans that begin within that time share a bar.
 */
export function layOut<Span extends Interval>(spans: Span[], shortest: number, mayCrowd: boolean) {
  const groups: Bar<Span>['spans'][] = [];
  let crowd: Bar<Span>['spans'] | undefined;
  for (const span of spans) {
    if (span.end - span.start >= shortest) groups.push([span]);
    else if (crowd && span.start < crowd[0].start + shortest) crowd.push(span);
    else {
      crowd = [span];
      groups.push(crowd);
    }
  }
  const drawn = groups.flatMap((group) =>
    mayCrowd && group.length > MOST_STACKED ? [group] : group.map((span): typeof group => [span]),
  );
  const busyUntil: number[] = [];
  const bars = drawn.map((group): Bar<Span> => {
    const { start } = group[0];
    const end = Math.max(group[0].end, start + shortest);
    const free = busyUntil.findIndex((until) => until <= start);
    const track = free < 0 ? busyUntil.length : free;
    busyUntil[track] = end;
    return { spans: group, start, end, track };
  });
  return { bars, tracks: busyUntil.length };
}

const LULL = 3 * HOUR;

/** The spans since the last long lull; with days of nothing in view, each would be a sliver. */
export function latestStretch<Span extends Interval>(spans: Span[]): Span[] {
  let first = 0;
  let busyUntil = 0;
  for (const [index, { start, end }] of spans.entries()) {
    if (start - busyUntil > LULL) first = index;
    busyUntil = Math.max(busyUntil, end);
  }
  return spans.slice(first);
}
