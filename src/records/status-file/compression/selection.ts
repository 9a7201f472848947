import type { Nodes } from 'mdast';
import { groupBy } from '../../../kernel/collections.ts';
import {
  contentOf,
  fieldLike,
  fieldsIn,
  linesOf,
  outlineOf,
  type Section,
  sectionsIn,
} from '../../journal/api.ts';
import { entriesIn, type Span, type StatusEntry, spanOf } from './entries.ts';
import { isFinalStatus, saysItIsFinished } from './vocabulary.ts';

const HANDOFFS_KEPT = 3;
const TIME = /\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?/;

/** Sorts a status file's entries into those that go to the archive and those that stay. */
export function selectEntries(text: string, { onlyOwn = false } = {}) {
  const document = outlineOf(text);
  const all = entriesIn(document, text.split('\n')).filter(({ isOwn }) => isOwn || !onlyOwn);
  const handoffs = all.filter(({ kinds }) => kinds.includes('handoff'));
  const phaseNames = new Set(namesIn(currentPhaseOf(document, all)));
  const old = new Set([
    ...[...groupBy(handoffs, ({ isOwn }) => isOwn).values()].flatMap(olderHandoffs),
    ...supersededMetrics(all.filter(({ kinds }) => kinds.includes('metric'))),
    ...all.filter((entry) => !entry.kinds.includes('handoff') && isFinished(entry, phaseNames)),
  ]);
  return {
    moving: all.filter((entry) => old.has(entry)),
    staying: all.filter((entry) => !old.has(entry)),
    handoffCount: handoffs.length,
  };
}

/**
 * An entry whose state is unclear stays, because an extra line costs less than a blocker that
 * nobody sees.
 */
function isFinished(entry: StatusEntry, currentPhase: ReadonlySet<string>): boolean {
  const { kinds, fields, label, isTicked, tense } = entry;
  if (isTicked === false) return false;
  // A tick beside a figure says that it meets its target, not that it is old.
  if (kinds.includes('metric')) return tense === 'past';
  const status = fieldLike(fields, /^(status|state)$/);
  if (status) return isFinalStatus(status, kinds);
  const stated = isTicked ?? saysItIsFinished(label, kinds);
  if (stated !== undefined) return stated;
  if (kinds.includes('query') && isAnswer(fields.get('answer'))) return true;
  const isCurrent = kinds.includes('phase') && currentPhase.has(namesIn(label)[0] ?? '');
  return tense === 'past' && !isCurrent;
}

function isAnswer(text = ''): boolean {
  return !/^\W*($|(tbd|todo|none|n\/a|pending|awaiting|waiting|not yet|unknown)\b)/i.test(text);
}

/**
 * Finds the current phase outside the entries, because an old handoff may name the phase that was
 * current then.
 */
function currentPhaseOf(document: Section, entries: StatusEntry[]): string {
  const rowsOf = ({ first, last }: Span) =>
    Array.from({ length: last - first + 1 }, (_none, index) => first + index);
  const taken = new Set(entries.flatMap(rowsOf));
  const isFree = (node: Nodes) => !rowsOf(spanOf(node)).some((row) => taken.has(row));
  const section = sectionsIn(document).find(
    ({ title, heading }) => /\bcurrent phase\b/i.test(title) && heading && isFree(heading),
  );
  const field = fieldsIn(contentOf(document).filter(isFree)).get('current phase');
  const body = section?.body ?? [];
  return field ?? fieldsIn(body).get('phase') ?? body.flatMap(linesOf)[0] ?? '';
}

function namesIn(text: string): string[] {
  return text.toLowerCase().match(/(?!phase\b)\b\p{L}{2,}|(?<=phase )\d+/gu) ?? [];
}

function timeOf({ label, fields }: StatusEntry): string | undefined {
  const dated = fieldLike(fields, /^(date|time|timestamp|when|received)\b/) ?? label;
  return TIME.exec(dated)?.[0].replace(' ', 'T');
}

/** People add at the top or at the bottom. Dates tell which, else numbers; else it is the bottom. */
function olderHandoffs(handoffs: StatusEntry[]): StatusEntry[] {
  const numberOf = ({ label }: StatusEntry) =>
    /\d+/.exec(label.replace(TIME, ''))?.[0].padStart(12, '0');
  const keys = [timeOf, numberOf].filter((keyOf) => handoffs.every(keyOf));
  const keyOf = (entry: StatusEntry | undefined, count: number) =>
    entry
      ? keys
          .slice(0, count)
          .map((key) => key(entry))
          .join(' ')
      : '';
  const isNewestFirst = keyOf(handoffs[0], 2) > keyOf(handoffs.at(-1), 2);
  const ordered = (isNewestFirst ? handoffs.toReversed() : handoffs).toSorted((one, other) => {
    const [mine, theirs] = [keyOf(one, 1), keyOf(other, 1)];
    return Number(mine > theirs) - Number(mine < theirs);
  });
  return ordered.slice(0, -HANDOFFS_KEPT);
}

/** In a series of dated figures, all but the latest are history. */
function supersededMetrics(metrics: StatusEntry[]): StatusEntry[] {
  const dated = metrics.flatMap((entry) => {
    const time = timeOf(entry);
    const subject = entry.fields.get('metric') ?? entry.label.replace(TIME, '').split(':')[0];
    const series = `${entry.home} ${subject?.replace(/[^\p{L}]/gu, '')}`;
    return time === undefined || entry.isTicked === false ? [] : { entry, time, series };
  });
  return [...groupBy(dated, ({ series }) => series).values()].flatMap((series) => {
    const latest = series
      .map(({ time }) => time)
      .sort()
      .at(-1);
    return series.flatMap(({ entry, time }) => (time === latest ? [] : entry));
  });
}
