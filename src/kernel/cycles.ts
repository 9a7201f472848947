/** Each task with the tasks that it waits for. */
export type Needs = ReadonlyMap<string, readonly string[]>;

/** A node that a search has reached, with the index of the edge by which it leaves the node. */
export interface PathStep<Node> {
  readonly node: Node;
  edge: number;
  /** Its position on the search's path, while it is on it. */
  depth: number | undefined;
}

export interface Cycle<Node> {
  /** The search's whole path. It is not a copy, and changes when the search goes on. */
  path: readonly PathStep<Node>[];
  /** The position on the path to which the last step leads back. */
  start: number;
  /** Makes the search go on from an earlier step, whose edge the caller has removed. */
  backtrackTo(depth: number): void;
}

/**
 * A depth-first search that yields each cycle that it closes, and then goes on with the next edge.
 * It keeps its own stack, as a plan can be one chain of a hundred thousand tasks.
 */
export function* searchCycles<Node>(
  starts: Iterable<Node>,
  successorsOf: (node: Node) => readonly Node[],
  isRemoved: (step: PathStep<Node>) => boolean = () => false,
): Generator<Cycle<Node>> {
  const steps = new Map<Node, PathStep<Node>>();
  const finished = new Set<Node>();
  const path: PathStep<Node>[] = [];
  const enter = (node: Node) => {
    const step = steps.get(node) ?? { node, edge: 0, depth: undefined };
    steps.set(node, step);
    step.depth = path.push(step) - 1;
  };
  const backtrackTo = (depth: number) => {
    for (const step of path.splice(depth + 1)) step.depth = undefined;
  };

  for (const first of starts) {
    if (!finished.has(first)) enter(first);
    for (let step = path.at(-1); step; step = path.at(-1)) {
      const next = successorsOf(step.node)[step.edge];
      if (next === undefined) {
        finished.add(step.node);
        backtrackTo(path.length - 2);
      } else if (finished.has(next) || isRemoved(step)) {
        step.edge += 1;
      } else {
        const start = steps.get(next)?.depth;
        if (start === undefined) {
          enter(next);
          continue;
        }
        yield { path, start, backtrackTo };
        if (path.at(-1) === step) step.edge += 1;
      }
    }
  }
}

/** The first cycle that can be reached from the starting tasks, as a path that ends where it began. */
export function findCycle(needs: Needs, starts: Iterable<string>): string[] | undefined {
  const [cycle] = searchCycles(starts, (id) => needs.get(id) ?? []);
  const ids = cycle?.path.slice(cycle.start).map(({ node }) => node);
  return ids?.concat(ids.slice(0, 1));
}
