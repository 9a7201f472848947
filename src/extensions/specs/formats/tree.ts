import { isRecord } from '../../../kernel/collections.ts';
import { referenceKeys } from './data-files.ts';
import type { SpecPart } from './document.ts';

/** However much room a caller has, references stop here: a few dozen can expand to gigabytes. */
const LARGEST_EXPANSION = 200_000;
const LONGEST_CHAIN = 20;

function entriesOf(value: unknown): [string, unknown][] {
  return isRecord(value) || Array.isArray(value) ? Object.entries(value) : [];
}

function childOf(value: unknown, key: string): unknown {
  const isContainer = typeof value === 'object' && value !== null;
  return isContainer && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined;
}

function referenceIn(value: unknown): string | undefined {
  const reference = childOf(value, '$ref');
  return typeof reference === 'string' && /^#(\/|$)/.test(reference) ? reference : undefined;
}

/** What a value stands for: itself, or the end of its chain of references. */
export function dereference(root: unknown, start: unknown): unknown {
  let value = start;
  for (let step = 0; step < LONGEST_CHAIN; step += 1) {
    const reference = referenceIn(value);
    if (reference === undefined) break;
    value = referenceKeys(reference).reduce(childOf, root);
  }
  return value;
}

/** The value at some keys, through any references on the way. */
export function valueAt(root: unknown, keys: readonly string[]): unknown {
  return keys.reduce(
    (value, key) => childOf(value, key) ?? childOf(dereference(root, value), key),
    root,
  );
}

/** Where the value at some keys is written, which is elsewhere if there are references on the way. */
export function keysAsWritten(root: unknown, keys: readonly string[]): string[] {
  return keys.reduce<string[]>((written, key) => {
    const parent = valueAt(root, written);
    const reference = childOf(parent, key) === undefined ? referenceIn(parent) : undefined;
    return [...(reference === undefined ? written : referenceKeys(reference)), key];
  }, []);
}

/**
 * The keys that a path names. Keys may hold dots themselves, as in `paths./v1.0/{name}.json.get`, so
 * the path is matched against the keys that exist instead of being split.
 */
export function keysOf(root: unknown, path: string): string[] | undefined {
  if (/^#?\//.test(path)) {
    const keys = referenceKeys(path);
    return valueAt(root, keys) === undefined ? undefined : keys;
  }
  const dotted = path.replace(/\[(?:'([^']*)'|"([^"]*)"|(\d+))\]/g, '.$1$2$3');
  return (
    matchKeys(root, root, dotted, String) ??
    matchKeys(root, root, dotted, (key) => key.toLowerCase())
  );
}

function matchKeys(
  root: unknown,
  value: unknown,
  path: string,
  fold: (key: string) => string,
): string[] | undefined {
  if (path === '') return [];
  const wanted = fold(`${path}.`);
  const matches = [
    ...entriesOf(value),
    ...(referenceIn(value) ? entriesOf(dereference(root, value)) : []),
  ]
    .filter(([key]) => wanted.startsWith(fold(`${key}.`)))
    .sort(([a], [b]) => b.length - a.length);
  for (const [key, child] of matches) {
    const rest = matchKeys(root, child, path.slice(key.length + 1), fold);
    if (rest) return [key, ...rest];
  }
  return undefined;
}

/** The paths of everything directly under the keys. */
export function pathsUnder(root: unknown, keys: readonly string[]): string[] {
  return entriesOf(dereference(root, valueAt(root, keys))).map(([key]) => [...keys, key].join('.'));
}

export function treePart(
  root: unknown,
  keys: readonly string[],
  value = valueAt(root, keys),
): SpecPart {
  return {
    path: keys.join('.'),
    // The whole spec has all its targets in it already.
    content: (room) =>
      keys.length === 0 ? value : expandWithin(root, value, Math.min(room, LARGEST_EXPANSION)),
    children: pathsUnder(root, keys),
  };
}

/** Resolves one more level of references at a time, for as long as the result fits. */
function expandWithin(root: unknown, value: unknown, room: number): unknown {
  let best = { value, json: JSON.stringify(value) };
  for (let depth = 1; depth <= LONGEST_CHAIN; depth += 1) {
    const deeper = expand(root, value, depth, [], { left: room });
    const json = JSON.stringify(deeper);
    if (json.length > room || json === best.json) break;
    best = { value: deeper, json };
  }
  return best.value;
}

/** `budget` counts values. Each takes a character or more, so one that runs out cannot fit. */
function expand(
  root: unknown,
  value: unknown,
  depth: number,
  open: string[],
  budget: { left: number },
): unknown {
  budget.left -= 1;
  if (budget.left < 0) return null;
  if (Array.isArray(value)) return value.map((item) => expand(root, item, depth, open, budget));
  if (!isRecord(value)) return value;
  const own = Object.entries(value).map(
    ([key, item]) => [key, expand(root, item, depth, open, budget)] as const,
  );
  const reference = referenceIn(value);
  if (reference === undefined || depth === 0 || open.includes(reference))
    return Object.fromEntries(own);
  const target = expand(
    root,
    valueAt(root, referenceKeys(reference)),
    depth - 1,
    [...open, reference],
    budget,
  );
  if (!isRecord(target)) return target;
  return { ...target, ...Object.fromEntries(own.filter(([key]) => key !== '$ref')) };
}

/** The references that are left in a value. */
export function referencesIn(value: unknown): string[] {
  return entriesOf(value).flatMap(([key, item]) =>
    key === '$ref' && typeof item === 'string' ? item : referencesIn(item),
  );
}
