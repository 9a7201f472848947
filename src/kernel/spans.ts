import { groupBy } from './collections.ts';

/** A stretch of text, from `start` up to but not including `end`. */
export interface Span {
  start: number;
  end: number;
}

/**
 * Each stretch from an opening mark to the next closing mark of the same name, which is the first
 * group of both expressions. One expression with a back-reference would find the same, but would
 * read to the end of the text for every mark that is never closed.
 */
export function spansBetween(text: string, opening: RegExp, closing: RegExp): Span[] {
  const closings = groupBy([...text.matchAll(closing)].reverse(), ([, name]) => name);
  const spans: Span[] = [];
  for (const { 1: name, index: start } of text.matchAll(opening)) {
    if (start < (spans.at(-1)?.end ?? 0)) continue;
    const lastFirst = closings.get(name) ?? [];
    while ((lastFirst.at(-1)?.index ?? start) < start) lastFirst.pop();
    const next = lastFirst.at(-1);
    if (next) spans.push({ start, end: next.index + next[0].length });
  }
  return spans;
}

/** Puts each edit's text in place of its span. The spans must not overlap. */
export function splice(text: string, edits: readonly (Span & { text: string })[]): string {
  const inOrder = edits.toSorted((first, second) => first.start - second.start);
  const pieces = inOrder.map(
    (edit, index) => text.slice(inOrder[index - 1]?.end ?? 0, edit.start) + edit.text,
  );
  return pieces.join('') + text.slice(inOrder.at(-1)?.end ?? 0);
}
