import { createHash } from 'node:crypto';

/** Choices that follow from a seed. When processes get their turn does not, so runs still differ. */
export function seededRandom(seed: string) {
  let draws = 0;
  const fraction = () => {
    draws += 1;
    return createHash('sha256').update(`${seed}:${draws}`).digest().readUInt32BE() / 2 ** 32;
  };
  const below = (limit: number) => Math.floor(fraction() * limit);
  return {
    below,
    chance: (probability: number) => fraction() < probability,
    pick: (items) => items[below(items.length)],
  };
}
