/** That one task waits for another, or is a subtask of it. Tasks are named by unique keys. */
export interface Link {
  kind: 'inferred' | 'after' | 'parent';
  task: string;
  target: string;
  /** It is in the queue already, and stays whatever the import brings. */
  isFixed: boolean;
}

/** A task starts after its dependencies end and its parent starts, and ends after its subtasks. */
interface Moment {
  task: string;
  edges: { to: Moment; link?: Link }[];
  next: number;
  /** Its place on the path that is being walked. */
  depth: number | undefined;
  isCleared: boolean;
}

/** The kind of link to give up first. */
const WORTH = { inferred: 0, after: 1, parent: 2 };

/** How far back a cycle is searched for a cheaper link, so that many long cycles stay linear. */
const LOOK_BACK = 200;

/**
 * Chooses links to drop so that no cycle remains, each with the end of the cycle that it closed.
 * `findCycle` stops at the first cycle and would have to start again for each; this goes on.
 */
export function untangle(links: readonly Link[]): Map<Link, string[]> {
  const dropped = new Map<Link, string[]>();
  for (const start of momentsOf(links)) {
    if (start.isCleared) continue;
    const path = [start];
    start.depth = 0;
    for (let here = path.at(-1); here; here = path.at(-1)) {
      const edge = here.edges[here.next];
      if (!edge) {
        here.isCleared = true;
        retreat(path, path.length - 1);
      } else if (edge.to.isCleared || (edge.link && dropped.has(edge.link))) {
        here.next += 1;
      } else if (edge.to.depth === undefined) {
        edge.to.depth = path.push(edge.to) - 1;
      } else {
        const weakest = weakestLink(path, edge.to.depth);
        if (weakest) dropped.set(weakest.link, ringEnd(path, edge.to.depth));
        else here.next += 1;
        retreat(path, (weakest?.depth ?? path.length - 1) + 1);
      }
    }
  }
  return dropped;
}

function momentsOf(links: readonly Link[]): Moment[] {
  const tasks = new Map<string, { start: Moment; end: Moment }>();
  const momentsFor = (task: string) => {
    let moments = tasks.get(task);
    if (!moments) {
      const start: Moment = { task, edges: [], next: 0, depth: undefined, isCleared: false };
      moments = { start, end: { ...start, edges: [{ to: start }] } };
      tasks.set(task, moments);
    }
    return moments;
  };
  for (const link of links) {
    const task = momentsFor(link.task);
    const target = momentsFor(link.target);
    task.start.edges.push({ to: link.kind === 'parent' ? target.start : target.end, link });
    if (link.kind === 'parent') target.end.edges.push({ to: task.end, link });
  }
  return [...tasks.values()].map(({ end }) => end);
}

function retreat(path: Moment[], length: number): void {
  for (const moment of path.splice(length)) moment.depth = undefined;
}

function weakestLink(path: readonly Moment[], ringStart: number) {
  let weakest: { link: Link; depth: number } | undefined;
  for (let depth = path.length - 1; depth >= ringStart; depth -= 1) {
    if (weakest && path.length - depth > LOOK_BACK) break;
    const moment = path[depth];
    const link = moment?.edges[moment.next]?.link;
    if (!link || link.isFixed) continue;
    if (!weakest || WORTH[link.kind] < WORTH[weakest.link.kind]) weakest = { link, depth };
  }
  return weakest;
}

/** The cycle's tasks in order, back to its first. The middle of a long one is left out. */
function ringEnd(path: readonly Moment[], ringStart: number): string[] {
  const first = path[ringStart]?.task ?? '';
  const shownFrom = Math.max(ringStart, path.length - 16);
  const gap = shownFrom > ringStart ? ['…'] : [];
  const tasks = [first, ...gap, ...path.slice(shownFrom).map(({ task }) => task)];
  const cycle = tasks.filter((task, index) => task !== tasks[index - 1]);
  return cycle.length > 1 && cycle.at(-1) === first ? cycle : [...cycle, first];
}
