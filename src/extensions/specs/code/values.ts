import type { FunctionTerm } from './terms.ts';

export interface Place {
  file: string;
  line: number;
}

/** What the tracer knows of a value without running the code. */
export type Value = Constant | List | Structure | Closure | Opaque | Builtin;

export interface Constant {
  kind: 'constant';
  /** A string has a `GAP` for each part that is known only at run time. */
  value: string | number | boolean;
  at?: Place;
}

interface List {
  kind: 'list';
  items: Value[];
}

/** An object, a class, an instance or a module. */
export interface Structure {
  kind: 'structure';
  fields: Map<string, Slot>;
  places: Map<string, Place>;
  /** Where a field that it lacks is looked for: its class, its bases, or what was spread into it. */
  bases: Value[];
  isClass?: boolean;
  /** A Python package has its modules as fields. */
  findMissing?(name: string): Value | undefined;
}

export interface Closure {
  kind: 'closure';
  term: FunctionTerm;
  scope: Scope;
  self?: Value;
  /** For a method. */
  class?: Structure;
  /** The arguments of the call that returned it, such as the handler that a wrapper was given. */
  inputs: Value[];
}

/** Something from a package, or something that only running the code would tell. */
export interface Opaque {
  kind: 'opaque';
  /** How it was reached, as in `express.Router()` or `res.status`. */
  path: string;
  isFromPackage: boolean;
  /** For a member: what it belongs to, and its own name. */
  owner?: Value;
  name: string;
  /** The arguments of the call that made it, or the values that it may be. */
  inputs: Value[];
  at?: Place;
}

/** A function whose behaviour an observer supplies, such as a route's decorator. */
interface Builtin {
  kind: 'builtin';
  call(args: Value[]): Value;
}

export type Slot = Value | (() => Value);

export interface Scope {
  file: string;
  variables: Map<string, Slot>;
  /** The module that it is in. */
  exports: Structure;
  parent?: Scope;
  /** What the function that it is in has returned so far. */
  results: Value[];
}

export const GAP = '\0';

export function unknown(name = '', inputs: Value[] = []): Opaque {
  return { kind: 'opaque', path: name, name, isFromPackage: false, inputs };
}

export function isUnknown(value: Value | undefined): boolean {
  return value === undefined || (value.kind === 'opaque' && !value.isFromPackage);
}

export function constant(value: Constant['value']): Constant {
  return { kind: 'constant', value };
}

export function structure(fields: Iterable<[string, Slot]> = [], bases: Value[] = []): Structure {
  return { kind: 'structure', fields: new Map(fields), places: new Map(), bases };
}

export function textOf(value: Value | undefined): string {
  return value?.kind === 'constant' ? String(value.value) : GAP;
}

/** A list's items, or the value by itself. */
export function itemsOf(value: Value | undefined): Value[] {
  if (value === undefined) return [];
  return value.kind === 'list' ? value.items.flatMap(itemsOf) : [value];
}

export function pathOf(value: Value | undefined): string {
  return value?.kind === 'opaque' ? value.path : '';
}

/** Undefined while the slot is being worked out, which is how a circle of imports ends. */
export function readSlot(slots: Map<string, Slot>, name: string): Value | undefined {
  const slot = slots.get(name);
  if (typeof slot !== 'function') return slot;
  slots.delete(name);
  const value = slot();
  slots.set(name, isUnknown(value) ? slot : value);
  return value;
}

/** A field that is known to be there. */
export function fieldOf(
  owner: Value | undefined,
  name: string,
  seen = new Set<Value>(),
): Value | undefined {
  if (owner?.kind !== 'structure' || seen.has(owner)) return undefined;
  seen.add(owner);
  let found = readSlot(owner.fields, name);
  for (const base of owner.bases) found ??= fieldOf(base, name, seen);
  return found ?? owner.findMissing?.(name);
}

export function memberOf(owner: Value, name: string, at?: Place): Value {
  const found = owner.kind === 'list' ? owner.items[Number(name)] : fieldOf(owner, name);
  if (found) return found.kind === 'closure' ? { ...found, self: found.self ?? owner } : found;
  // A CommonJS module is its own default export.
  if (name === 'default') return owner;
  const origin = opaqueOrigin(owner);
  // Go's patterns are put together from these.
  if (origin?.path === 'net/http' && /^Method[A-Z]/.test(name))
    return constant(name.slice('Method'.length).toUpperCase());
  const path = origin?.path ? `${origin.path.slice(-200)}.${name}` : name;
  return {
    kind: 'opaque',
    path,
    name,
    owner,
    isFromPackage: origin?.isFromPackage ?? false,
    inputs: [],
    at,
  };
}

/** The value itself, or the class from a package that it extends. */
function opaqueOrigin(value: Value, depth = 0): Opaque | undefined {
  if (value.kind === 'opaque') return value;
  if (value.kind !== 'structure' || depth > 8) return undefined;
  return value.bases.map((base) => opaqueOrigin(base, depth + 1)).find(Boolean);
}

/** The value, and all that went into it: a handler is found inside whatever wraps it. */
export function unwrap(value: Value | undefined): Value[] {
  const found = new Set(itemsOf(value));
  for (const item of found) {
    for (const input of 'inputs' in item ? item.inputs.flatMap(itemsOf) : []) found.add(input);
  }
  return [...found];
}

export function closuresIn(values: (Value | undefined)[]): Closure[] {
  return values.flatMap(unwrap).filter((value) => value.kind === 'closure');
}

export function placeOf({ scope, term }: Closure): Place {
  return { file: scope.file, line: term.syntax.range().start.line + 1 };
}

export function contains({ scope, term }: Closure, place: Place | undefined): boolean {
  const { start, end } = term.syntax.range();
  return place?.file === scope.file && place.line > start.line && place.line <= end.line + 1;
}
