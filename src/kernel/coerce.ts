import { isRecord } from './collections.ts';
import type { JsonSchema } from './json-schema.ts';
import { foldName } from './text.ts';

/** A key that the schema does not have. */
export interface UnknownKey {
  path: string[];
  key: string;
  /** The keys that the schema has there and the caller did not use. */
  unused: string[];
}

interface Notes {
  unknownKeys: UnknownKey[];
  hasParsedJson: boolean;
}

/**
 * Repairs what models, shells and people send, going by the declared type: numbers, booleans,
 * arrays and objects that arrive as strings, null or "" for what is left out, and enums and keys in
 * another case. What cannot be repaired is returned as it came, for the schema to refuse.
 */
export function coerce(value: unknown, schema: JsonSchema): { value: unknown } & Notes {
  const notes: Notes = { unknownKeys: [], hasParsedJson: false };
  return { value: coerceValue(value, schema, [], notes), ...notes };
}

function coerceValue(value: unknown, schema: JsonSchema, path: string[], notes: Notes): unknown {
  const declared = schema.anyOf?.find((option) => hasType(value, option)) ?? schema;
  if (declared.enum) return coerceEnum(value, declared.enum);
  switch (declared.type) {
    case 'string':
      return typeof value === 'number' || typeof value === 'boolean' ? String(value) : value;
    case 'number':
    case 'integer':
      return typeof value === 'string' && isNumeric(value) ? Number(value) : value;
    case 'boolean':
      return typeof value === 'string' ? (BOOLEANS.get(foldName(value)) ?? value) : value;
    case 'array':
      return coerceArray(unwrap(value, notes), declared.items ?? {}, path, notes);
    case 'object':
      return coerceObject(unwrap(value, notes), declared, path, notes);
    default:
      return value;
  }
}

const BOOLEANS = new Map([
  ['true', true],
  ['yes', true],
  ['false', false],
  ['no', false],
]);

function coerceEnum(value: unknown, options: unknown[]): unknown {
  if (typeof value !== 'string') return value;
  return options.find((option) => foldName(String(option)) === foldName(value)) ?? value;
}

function coerceArray(value: unknown, items: JsonSchema, path: string[], notes: Notes): unknown {
  if (value === null || value === undefined) return value;
  const list: unknown[] = Array.isArray(value) ? value : [value];
  return list
    .filter((item) => !isLeftOut(item, items))
    .map((item, index) => coerceValue(item, items, [...path, String(index)], notes));
}

function coerceObject(value: unknown, schema: JsonSchema, path: string[], notes: Notes): unknown {
  if (!isRecord(value)) return value;
  const properties = new Map(Object.entries(schema.properties ?? {}));
  const unused = [...properties.keys()].filter((key) => !Object.hasOwn(value, key));
  const others = isRecord(schema.additionalProperties) ? schema.additionalProperties : undefined;
  const entries: [string, unknown][] = [];
  for (const [given, item] of Object.entries(value)) {
    const key = properties.has(given)
      ? given
      : unused.find((name) => foldName(name) === foldName(given));
    const declared = key === undefined ? undefined : properties.get(key);
    if (key === undefined || declared === undefined) {
      if (others) entries.push([given, coerceValue(item, others, [...path, given], notes)]);
      else if (!isLeftOut(item, {})) notes.unknownKeys.push({ path, key: given, unused });
    } else if (schema.required?.includes(key) || !isLeftOut(item, declared)) {
      entries.push([key, coerceValue(item, declared, [...path, key], notes)]);
    }
  }
  return Object.fromEntries(entries);
}

function isLeftOut(value: unknown, schema: JsonSchema): boolean {
  if (value === null || value === undefined) return true;
  return !schema.verbatim && (value === '' || value === 'null');
}

/** The array or object inside a string of JSON, else the value itself. */
function unwrap(value: unknown, notes: Notes): unknown {
  if (typeof value !== 'string' || !/^\s*[[{]/.test(value)) return value;
  notes.hasParsedJson = true;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}

function hasType(value: unknown, schema: JsonSchema): boolean {
  if (Array.isArray(value)) return schema.type === 'array';
  return value !== null && schema.type === typeof value;
}

function isNumeric(text: string): boolean {
  return /^\s*[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?\s*$/i.test(text);
}
