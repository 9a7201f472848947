import { DAY, HOUR, MINUTE, SECOND } from '../../../../src/kernel/clock.ts';

const STEPS = [
  ...[1, 5, 15, 30].map((count) => count * SECOND),
  ...[1, 2, 5, 10, 15, 30].map((count) => count * MINUTE),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 7, 30, 90].map((count) => count * DAY),
];
const MOST_TICKS = 9;

/** Round local times between two moments, each with its label. */
export function ticksBetween(start: number, end: number) {
  const step = STEPS.find((length) => (end - start) / length <= MOST_TICKS) ?? 365 * DAY;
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

/** Gives each span the first track that is free, as several processes may share a worker's name. */
export function assignTracks<Span extends { start: number; end: number }>(spans: Span[]) {
  const busyUntil: number[] = [];
  const placed = spans.map((span) => {
    const free = busyUntil.findIndex((end) => end <= span.start);
    const track = free < 0 ? busyUntil.length : free;
    busyUntil[track] = span.end;
    return { ...span, track };
  });
  return { placed, tracks: busyUntil.length };
}

const LULL = 3 * HOUR;

/** The spans since the last long lull; with days of nothing in view, each would be a sliver. */
export function latestStretch<Span extends { start: number; end: number }>(spans: Span[]): Span[] {
  let first = 0;
  let busyUntil = 0;
  for (const [index, { start, end }] of spans.entries()) {
    if (start - busyUntil > LULL) first = index;
    busyUntil = Math.max(busyUntil, end);
  }
  return spans.slice(first);
}
