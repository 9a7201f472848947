/** Each task with the tasks that it waits for. */
export type Needs = ReadonlyMap<string, readonly string[]>;

/**
 * The first cycle that can be reached from the starting tasks, as a path that ends where it began.
 * It keeps its own stack, as a plan can be one chain of a hundred thousand tasks.
 */
export function findCycle(needs: Needs, starts: Iterable<string>): string[] | undefined {
  const cleared = new Set<string>();
  for (const start of starts) {
    const path = [{ id: start, next: 0 }];
    const onPath = new Set([start]);
    for (let step = path.at(-1); step; step = path.at(-1)) {
      const needed = cleared.has(step.id) ? undefined : needs.get(step.id)?.[step.next];
      step.next += 1;
      if (needed === undefined) {
        cleared.add(step.id);
        onPath.delete(step.id);
        path.pop();
      } else if (onPath.has(needed)) {
        const ids = path.map(({ id }) => id);
        return [...ids.slice(ids.indexOf(needed)), needed];
      } else {
        path.push({ id: needed, next: 0 });
        onPath.add(needed);
      }
    }
  }
  return undefined;
}
