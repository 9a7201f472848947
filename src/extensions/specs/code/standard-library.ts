import { posix } from 'node:path';
import type { Call } from './observer.ts';
import { constant, memberOf, textOf, type Value } from './values.ts';

type Invoke = (callee: Value, args: Value[]) => Value;

/** The few built-in functions that routes and their paths are commonly put together with. */
export function callStandardLibrary({ callee, args }: Call, invoke: Invoke): Value | undefined {
  const { owner, name, path } = callee;
  const [first, ...rest] = args;
  if (owner?.kind === 'closure' && name === 'bind') return { ...owner, self: first };
  if (owner?.kind === 'list' && first) {
    if (name === 'forEach' || name === 'map')
      return { kind: 'list', items: owner.items.map((item) => invoke(first, [item])) };
    if (name === 'push' || name === 'append') return constant(owner.items.push(...args));
  }
  if (owner?.kind === 'constant' && /^(toLowerCase|lower)$/.test(name))
    return constant(textOf(owner).toLowerCase());
  if (path === 'Object.freeze') return first;
  if (first?.kind === 'structure' && /^Object\.(values|entries)$/.test(path)) {
    const items = [...first.fields.keys()].map(
      (key): Value =>
        name === 'values'
          ? memberOf(first, key)
          : { kind: 'list', items: [constant(key), memberOf(first, key)] },
    );
    return { kind: 'list', items };
  }
  if (path === 'fmt.Sprintf')
    return constant(textOf(first).replace(/%[sdv]/g, () => textOf(rest.shift())));
  if (/^(node:)?path(\.posix)?\.(join|resolve|Join)$/.test(path))
    return constant(posix.join(...args.map(textOf)));
  return undefined;
}
