/** Twice the input takes twice the time if the work is linear, and four times if it is quadratic. */
export const MOST_GROWTH = 3;

export interface Growth {
  /** How many times as long twice the input takes. */
  ratio: number;
  characters: number;
  ms: number;
}

type TextOf = (repeats: number) => string;
type Read = (text: string) => unknown;

export interface Effort {
  /** The text stops growing at this length, or once reading it takes `enoughMs`. */
  mostCharacters: number;
  enoughMs: number;
}

/** Less than this is the clock's noise, and no cause for worry at the greatest length. */
const SHORTEST_MS = 0.3;
/** The first steps are small, so that an exponential reader is caught before it runs for hours. */
const CAUTIOUS_REPEATS = 40;

/** The clock counts other programs' turns, and the processor's time counts the collector's threads. */
async function costOf(work: () => unknown): Promise<number> {
  const [start, usage] = [performance.now(), process.cpuUsage()];
  await work();
  const { user, system } = process.cpuUsage(usage);
  return Math.min(performance.now() - start, (user + system) / 1000);
}

/**
 * Work that has an upper bound looks quadratic until the text is past that bound, so a bad result
 * stands only if a much longer text bears it out.
 */
export async function measureGrowth(textOf: TextOf, read: Read, effort: Effort): Promise<Growth> {
  const growth = await growthWithin(textOf, read, effort);
  if (growth.ratio <= MOST_GROWTH) return growth;
  const { mostCharacters, enoughMs } = effort;
  return growthWithin(textOf, read, {
    mostCharacters: 10 * mostCharacters,
    enoughMs: 20 * enoughMs,
  });
}

/** Reads ever longer texts, and compares the last with one of a quarter of its length. */
async function growthWithin(
  textOf: TextOf,
  read: Read,
  { mostCharacters, enoughMs }: Effort,
): Promise<Growth> {
  const measure = async (repeats: number, rounds: number) => {
    const text = textOf(Math.ceil(repeats));
    let ms = Number.POSITIVE_INFINITY;
    for (let round = 0; round < rounds; round += 1) {
      ms = Math.min(ms, await costOf(() => read(text)));
    }
    return { characters: text.length, ms };
  };

  let repeats = 12;
  let large = await measure(repeats, 2);
  // A reader that is slow to start shows its growth only well above that cost.
  const enough = enoughMs + 4 * large.ms;
  while (large.ms < enough && large.characters < mostCharacters) {
    repeats *=
      repeats < CAUTIOUS_REPEATS ? 1.5 : Math.min(4, 1.1 * (mostCharacters / large.characters));
    large = await measure(repeats, 1);
  }
  if (large.ms < SHORTEST_MS) return { ...large, ratio: 2 };

  const compare = async (rounds: number) => {
    const small = await measure(repeats / 4, rounds);
    const doublings = Math.log2(large.characters / small.characters);
    return (large.ms / small.ms) ** (1 / doublings);
  };
  let ratio = await compare(1);
  if (ratio > MOST_GROWTH) {
    large = await measure(repeats, 3);
    ratio = await compare(3);
  }
  return { ...large, ratio };
}
