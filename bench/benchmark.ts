/** One line of the report. Speed is always a ratio of two things measured in the same run. */
export interface Figure {
  measure: string;
  result: string;
  goal: string;
  /** Undefined for a figure that is only reported. */
  isMet?: boolean;
}

export interface Benchmark {
  name: string;
  /** Runs only when named, because it installs something or takes long. */
  onRequest?: boolean;
  /** `args` is the command line from its first option on. */
  run(args: string[]): Promise<Figure[]>;
}

export function median(samples: readonly number[]): number {
  const sorted = [...samples].sort((a, b) => a - b);
  return sorted[Math.floor(sorted.length / 2)] ?? Number.NaN;
}

export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median time of each contender. They take turns, so that a busy moment slows them alike. */
export async function race<Name extends string>(
  rounds: number,
  contenders: Record<Name, () => unknown>,
): Promise<Record<Name, number>> {
  const names = Object.keys(contenders) as Name[];
  const samples = new Map(names.map((name): [Name, number[]] => [name, []]));
  for (let round = 0; round < rounds; round += 1) {
    for (const name of names) samples.get(name)?.push(await timed(contenders[name]));
  }
  const medians = names.map((name) => [name, median(samples.get(name) ?? [])]);
  return Object.fromEntries(medians) as Record<Name, number>;
}

/** The time that a new process takes, in units of Node's own start. */
export function againstNode(measure: string, time: number, bare: number, most?: number): Figure {
  const figure = {
    measure: `${measure}, against \`node -e 0\``,
    result: `${(time / bare).toFixed(1)}× (${time.toFixed(0)} ms, ${bare.toFixed(0)} ms)`,
  };
  if (most === undefined) return { ...figure, goal: '' };
  return { ...figure, goal: `≤ ${most}×`, isMet: time / bare <= most };
}
