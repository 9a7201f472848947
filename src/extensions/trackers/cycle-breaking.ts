import { type Cycle, type PathStep, searchCycles } from '../../kernel/cycles.ts';

/** That one task waits for another, or is a subtask of it. Tasks are named by unique keys. */
export interface Link {
  kind: 'inferred' | 'after' | 'parent';
  task: string;
  target: string;
  /** It is in the queue already, and stays whatever the import brings. */
  isFixed: boolean;
}

/**
 * The start or the end of a task. A task starts after its dependencies end and its parent starts,
 * and ends after its subtasks.
 */
interface TaskEvent {
  task: string;
  waitsFor: TaskEvent[];
  /** The link behind each of `waitsFor`. A task's end waits for its own start without one. */
  links: (Link | undefined)[];
}

/** The kind of link with the lowest number is dropped first. */
const DROP_ORDER = { inferred: 0, after: 1, parent: 2 };

/** How far back a cycle is searched for a cheaper link, so that many long cycles stay linear. */
const LOOK_BACK = 200;

/** Chooses links to drop so that no cycle remains, each with the end of the cycle that it closed. */
export function breakCycles(links: readonly Link[]): Map<Link, string[]> {
  const dropped = new Map<Link, string[]>();
  const isDropped = (step: PathStep<TaskEvent>) => {
    const link = linkOf(step);
    return link !== undefined && dropped.has(link);
  };
  for (const cycle of searchCycles(taskEnds(links), (event) => event.waitsFor, isDropped)) {
    const weakest = weakestLink(cycle);
    if (!weakest) continue;
    dropped.set(weakest.link, tasksOf(cycle));
    cycle.backtrackTo(weakest.depth);
  }
  return dropped;
}

function taskEnds(links: readonly Link[]): TaskEvent[] {
  const tasks = new Map<string, { start: TaskEvent; end: TaskEvent }>();
  const eventsOf = (task: string) => {
    let events = tasks.get(task);
    if (!events) {
      const start: TaskEvent = { task, waitsFor: [], links: [] };
      events = { start, end: { task, waitsFor: [start], links: [undefined] } };
      tasks.set(task, events);
    }
    return events;
  };
  for (const link of links) {
    const task = eventsOf(link.task);
    const target = eventsOf(link.target);
    addEdge(task.start, link.kind === 'parent' ? target.start : target.end, link);
    if (link.kind === 'parent') addEdge(target.end, task.end, link);
  }
  return [...tasks.values()].map(({ end }) => end);
}

function addEdge(from: TaskEvent, to: TaskEvent, link: Link): void {
  from.waitsFor.push(to);
  from.links.push(link);
}

function linkOf(step: PathStep<TaskEvent> | undefined): Link | undefined {
  return step?.node.links[step.edge];
}

function weakestLink({ path, start }: Cycle<TaskEvent>) {
  let weakest: { link: Link; depth: number } | undefined;
  for (let depth = path.length - 1; depth >= start; depth -= 1) {
    if (weakest && path.length - depth > LOOK_BACK) break;
    const link = linkOf(path[depth]);
    if (!link || link.isFixed) continue;
    if (!weakest || DROP_ORDER[link.kind] < DROP_ORDER[weakest.link.kind])
      weakest = { link, depth };
  }
  return weakest;
}

/** The cycle's tasks in order, back to its first. The middle of a long one is left out. */
function tasksOf({ path, start }: Cycle<TaskEvent>): string[] {
  const first = path[start]?.node.task ?? '';
  const shownFrom = Math.max(start, path.length - 16);
  const gap = shownFrom > start ? ['…'] : [];
  const tasks = [first, ...gap, ...path.slice(shownFrom).map(({ node }) => node.task)];
  const cycle = tasks.filter((task, index) => task !== tasks[index - 1]);
  return cycle.length > 1 && cycle.at(-1) === first ? cycle : [...cycle, first];
}
