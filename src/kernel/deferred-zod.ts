/**
 * Stands in for `zod` in the command's bundle. Baton and the MCP SDK declare thousands of schemas as
 * they load, and a start uses a handful. Here a declaration only notes what to build, and first use
 * builds it. Whatever is not listed below is built at once, as zod would.
 */
import * as zod from 'zod';

export * from 'zod';

type Builder = (...args: unknown[]) => object;

/** Methods that give a schema from a schema. */
const BUILDING_METHODS = [
  ...['optional', 'nullable', 'nullish', 'default', 'prefault', 'catch', 'describe', 'meta'],
  ...['min', 'max', 'int', 'positive', 'trim', 'regex', 'refine', 'superRefine', 'transform'],
  ...[
    'pipe',
    'extend',
    'pick',
    'omit',
    'partial',
    'catchall',
    'strip',
    'strict',
    'loose',
    'or',
    'unwrap',
  ],
];

class DeferredSchema {
  readonly #build: () => object;
  #schema: object | undefined;

  constructor(build: () => object) {
    this.#build = build;
  }

  get built(): object {
    this.#schema ??= this.#build();
    return this.#schema;
  }
}

/** Zod finds a schema's description by its identity, so it must never be given a stand-in. */
function built(value: unknown): unknown {
  if (value instanceof DeferredSchema) return value.built;
  if (Array.isArray(value)) return value.map(built);
  if (value?.constructor !== Object) return value;
  const copy: Record<string, unknown> = {};
  for (const [key, field] of Object.entries(Object.getOwnPropertyDescriptors(value))) {
    // A shape names a schema that is declared later through a getter, which must not run yet.
    const { get } = field;
    if (get) Object.defineProperty(copy, key, { ...field, get: () => built(get.call(value)) });
    else copy[key] = built(field.value);
  }
  return copy;
}

function memberOf(deferred: DeferredSchema, key: string | symbol): unknown {
  const member: unknown = Reflect.get(deferred.built, key);
  return typeof member === 'function' ? member.bind(deferred.built) : member;
}

for (const name of BUILDING_METHODS) {
  Reflect.set(DeferredSchema.prototype, name, function (this: DeferredSchema, ...args: unknown[]) {
    return new DeferredSchema(() => (memberOf(this, name) as Builder)(...args.map(built)));
  });
}

// Any other member, such as `parse` or `shape`, is the real schema's.
Object.setPrototypeOf(
  DeferredSchema.prototype,
  new Proxy({}, { get: (_target, key, deferred) => memberOf(deferred, key) }),
);

function deferring(builder: unknown): Builder {
  return (...args) => new DeferredSchema(() => (builder as Builder)(...args.map(built)));
}

export const array = deferring(zod.array);
export const boolean = deferring(zod.boolean);
export const discriminatedUnion = deferring(zod.discriminatedUnion);
export const int = deferring(zod.int);
export const intersection = deferring(zod.intersection);
export const literal = deferring(zod.literal);
export const looseObject = deferring(zod.looseObject);
export const number = deferring(zod.number);
export const object = deferring(zod.object);
export const optional = deferring(zod.optional);
export const partialRecord = deferring(zod.partialRecord);
export const preprocess = deferring(zod.preprocess);
export const record = deferring(zod.record);
export const string = deferring(zod.string);
export const union = deferring(zod.union);
export const unknown = deferring(zod.unknown);
const enumeration = deferring(zod.enum);

export { enumeration as enum };

export function toJSONSchema(schema: zod.ZodType, options: zod.core.ToJSONSchemaParams) {
  return zod.toJSONSchema(built(schema) as zod.ZodType, options);
}
