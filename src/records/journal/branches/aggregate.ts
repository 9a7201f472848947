import { diffArrays } from 'diff';
import { groupBy } from '../../../kernel/collections.ts';

/** Lining up two lists takes time that grows with the square of their differences. */
const MOST_DIFFERENCES = 2000;

interface AggregateSection {
  /** Empty for what precedes the first heading. */
  heading: string;
  /** Each a line, or a whole fenced block, with the empty lines that follow it. */
  units: string[];
}

/**
 * Merges two versions of a branch handoff. What either side added is kept, once; what one side
 * removed and the other left alone is gone. Entries stay whole, which git's `union` cannot promise.
 */
export function aggregate(base: string, ours: string, theirs: string): string {
  const before = entriesOf(base);
  const byHeading = groupBy(before, ({ heading }) => heading);
  const unitsBefore = (heading: string) =>
    byHeading.get(heading)?.flatMap(({ units }) => units) ?? [];
  const entries = mergeLists(before, entriesOf(ours), entriesOf(theirs), {
    nameOf: ({ heading }) => heading,
    contentOf: ({ units }) => units.map(trimmed).join('\n'),
    combine: ({ heading, units }, other) => ({
      heading,
      units: mergeLists(unitsBefore(heading), units, other.units, {
        nameOf: trimmed,
        contentOf: trimmed,
        combine: (one, another) => (one.length <= another.length ? one : another),
      }),
    }),
  });
  const texts = entries.map(({ units }) => units.join('').trimEnd()).filter(Boolean);
  return texts.length === 0 ? '' : `${texts.join('\n\n')}\n`;
}

interface Rules<Item> {
  /** Items of one name on both sides are versions of one item. */
  nameOf(item: Item): string;
  contentOf(item: Item): string;
  combine(ours: Item, theirs: Item): Item;
}

function mergeLists<Item>(base: Item[], ours: Item[], theirs: Item[], rules: Rules<Item>): Item[] {
  const { nameOf, contentOf, combine } = rules;
  const memberOf = (list: Item[]) => {
    const contents = new Set(list.map(contentOf));
    return (item: Item) => contents.has(contentOf(item));
  };
  const [inBase, inOurs, inTheirs] = [memberOf(base), memberOf(ours), memberOf(theirs)];
  const remaining = { ours: [...ours], theirs: [...theirs] };
  const limit = { maxEditLength: MOST_DIFFERENCES };
  const stretches = diffArrays(ours.map(nameOf), theirs.map(nameOf), limit) ?? [
    { added: false, removed: true, count: ours.length },
    { added: true, removed: false, count: theirs.length },
  ];
  return stretches.flatMap(({ added, removed, count }) => {
    const mine = added ? [] : remaining.ours.splice(0, count);
    const other = removed ? [] : remaining.theirs.splice(0, count);
    if (added) return other.filter((item) => !inBase(item) && !inOurs(item));
    if (removed) return mine.filter((item) => !inBase(item) || inTheirs(item));
    return mine.map((item, index) => combine(item, other[index] ?? item));
  });
}

function entriesOf(text: string): AggregateSection[] {
  const entries: AggregateSection[] = [{ heading: '', units: [] }];
  for (const unit of unitsOf(text)) {
    if (/^#{1,6} /.test(unit)) entries.push({ heading: trimmed(unit), units: [] });
    entries.at(-1)?.units.push(unit);
  }
  return entries;
}

function unitsOf(text: string): string[] {
  const units: string[] = [];
  let fence: string | undefined;
  for (const line of text.trimEnd().split('\n')) {
    const continues = fence !== undefined || line.trim() === '';
    units.push(`${(continues && units.pop()) || ''}${line}\n`);
    const marks = /^\s*(`{3,}|~{3,})/.exec(line)?.[1];
    if (fence === undefined) fence = marks;
    else if (marks?.startsWith(fence)) fence = undefined;
  }
  return units;
}

function trimmed(unit: string): string {
  return unit.trimEnd();
}
