export function unique<T>(items: Iterable<T>): T[] {
  return [...new Set(items)];
}

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Slices that keep one statement well under both databases' limits on parameters. */
export function* batches<T>(items: readonly T[], size = 500): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) {
    yield items.slice(start, start + size);
  }
}

export function sum(numbers: Iterable<number>): number {
  let total = 0;
  for (const number of numbers) total += number;
  return total;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The value at a path of keys and list positions in parsed data, or undefined if there is none. */
export function valueAt(root: unknown, ...path: string[]): unknown {
  return path.reduce((parent, key) => {
    if (Array.isArray(parent)) return parent[Number(key)];
    return isRecord(parent) ? parent[key] : undefined;
  }, root);
}

/** The list at a path, or an empty one if something else is there. */
export function listAt(root: unknown, ...path: string[]): unknown[] {
  const found = valueAt(root, ...path);
  return Array.isArray(found) ? found : [];
}
