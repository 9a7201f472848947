import { type PlannedTask, taskId } from './project.ts';

/** Each task needs two of the layer before it, chosen so that all of that layer are needed in turn. */
export function layeredPlan(layers: number[]): PlannedTask[] {
  const idOf = (layer: number, index: number) =>
    taskId(layers.slice(0, layer).reduce((sum, size) => sum + size, index + 1));
  return layers.flatMap((size, layer) => {
    const before = layers[layer - 1];
    return Array.from({ length: size }, (_, index) => ({
      id: idOf(layer, index),
      needs: before ? [0, 1].map((next) => idOf(layer - 1, (2 * index + next) % before)) : [],
    }));
  });
}

/**
 * The fewest rounds in which the workers can do tasks of equal length. The longest chain goes first,
 * which is not best for every plan, so this throws unless the result meets a lower bound.
 */
export function fewestRounds(tasks: PlannedTask[], workers: number): number {
  const chainAfter = (task: PlannedTask): number =>
    Math.max(
      0,
      ...tasks.filter(({ needs }) => needs.includes(task.id)).map((next) => 1 + chainAfter(next)),
    );
  const chainBefore = (task: PlannedTask): number =>
    Math.max(
      0,
      ...tasks.filter(({ id }) => task.needs.includes(id)).map((last) => 1 + chainBefore(last)),
    );
  const placed = tasks.map((task) => ({
    ...task,
    before: chainBefore(task),
    after: chainAfter(task),
  }));

  let rounds = 0;
  for (const done = new Set<string>(); done.size < tasks.length; rounds += 1) {
    const ready = placed.filter(
      ({ id, needs }) => !done.has(id) && needs.every((one) => done.has(one)),
    );
    for (const { id } of ready.sort((a, b) => b.after - a.after).slice(0, workers)) done.add(id);
  }

  // Tasks with chains at least this long on both sides must share the rounds in between.
  const bounds = placed.map(({ before, after }) => {
    const between = placed.filter((task) => task.before >= before && task.after >= after);
    return before + Math.ceil(between.length / workers) + after;
  });
  if (rounds !== Math.max(...bounds)) throw new Error(`${rounds} rounds may not be the fewest.`);
  return rounds;
}
