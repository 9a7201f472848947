import { groupBy } from '../../kernel/collections.ts';

export interface Pairing<Item> {
  pairs: { before: Item; after: Item }[];
  removed: Item[];
  added: Item[];
}

/**
 * Matches what there was with what there is, by each key in turn, the strictest first. This is how
 * something that has only been moved, renamed or reformatted is told from something new.
 */
export function pairOff<Item>(
  before: readonly Item[],
  after: readonly Item[],
  keys: readonly ((item: Item) => string)[],
): Pairing<Item> {
  const pairing: Pairing<Item> = { pairs: [], removed: [...before], added: [...after] };
  for (const keyOf of keys) {
    const waiting = groupBy(pairing.removed.toReversed(), keyOf);
    const matched = new Set<Item>();
    for (const item of pairing.added) {
      const match = waiting.get(keyOf(item))?.pop();
      if (match === undefined) continue;
      pairing.pairs.push({ before: match, after: item });
      matched.add(match).add(item);
    }
    pairing.removed = pairing.removed.filter((item) => !matched.has(item));
    pairing.added = pairing.added.filter((item) => !matched.has(item));
  }
  return pairing;
}
