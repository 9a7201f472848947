import type * as z from 'zod';
import { coerce, type UnknownKey } from './coerce.ts';
import { isRecord } from './collections.ts';
import { invalid, invalidArgument } from './errors.ts';
import { inputJsonSchema } from './json-schema.ts';
import { formatBytes, LIMITS } from './limits.ts';
import { clip, didYouMean } from './text.ts';

export interface Problem {
  /** Such as `spawned_tasks[0].priority`. */
  field: string;
  problem: string;
}

export type Validated<T> = { unknownKeys: UnknownKey[] } & (
  | { ok: true; value: T }
  | { ok: false; problems: Problem[] }
);

export interface Coerced {
  value: unknown;
  unknownKeys: UnknownKey[];
}

/** Coerces outside data by its schema and then checks it, describing each problem in plain words. */
export function validate<S extends z.ZodType>(schema: S, data: unknown): Validated<z.output<S>> {
  return checkCoerced(schema, coerceTo(schema, data));
}

export function coerceTo(schema: z.ZodType, data: unknown): Coerced {
  const { hasParsedJson, ...coerced } = coerce(data, inputJsonSchema(schema));
  // Coercion may have parsed JSON out of a string, and that data has not been checked against the
  // limits.
  if (hasParsedJson) assertWithinLimits(coerced.value);
  return coerced;
}

export function checkCoerced<S extends z.ZodType>(
  schema: S,
  { value, unknownKeys }: Coerced,
): Validated<z.output<S>> {
  const result = schema.safeParse(value, { error: describeIssue });
  if (result.success) return { ok: true, value: result.data, unknownKeys };
  const problems = result.error.issues.map((issue) => ({
    field: fieldName(issue.path),
    problem: issue.message,
  }));
  return { ok: false, problems, unknownKeys };
}

export function fieldName(path: readonly PropertyKey[]): string {
  const steps = path.map(String).map((step) => (/^\d+$/.test(step) ? `[${step}]` : `.${step}`));
  return steps.join('').replace(/^\./, '') || 'arguments';
}

export function describeProblems(problems: readonly Problem[]): string {
  const shown = problems.slice(0, 5).map(({ field, problem }) => `${field}: ${problem}`);
  const more = problems.length > shown.length ? ` (and ${problems.length - 5} more)` : '';
  return shown.join(' ') + more;
}

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  int: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
  record: 'an object',
};

function describeIssue(issue: z.core.$ZodRawIssue): string | undefined {
  const given = clip(JSON.stringify(issue.input) ?? 'nothing', 60);
  switch (issue.code) {
    case 'invalid_type': {
      const expected = TYPE_NAMES[issue.expected] ?? issue.expected;
      if (issue.input === undefined) return `is required; give ${expected}.`;
      return `must be ${expected}, not ${given}.`;
    }
    case 'invalid_value': {
      const options = issue.values.map(String);
      const suggestion = didYouMean(String(issue.input), options);
      return `must be one of ${options.join(', ')}, not ${given}.${suggestion}`;
    }
    case 'too_small':
      if (typeof issue.input === 'number') {
        return `must be ${issue.inclusive ? 'at least' : 'over'} ${issue.minimum}, not ${given}.`;
      }
      return issue.minimum === 1 ? 'must not be empty.' : `needs at least ${issue.minimum}.`;
    case 'too_big':
      if (typeof issue.input === 'number') return `must be at most ${issue.maximum}, not ${given}.`;
      return `is longer than the limit of ${issue.maximum}; shorten it.`;
    default:
      return undefined;
  }
}

/** Refuses data that is too large, too deep, or holds text that a database cannot store. */
export function assertWithinLimits(data: unknown): void {
  let bytes = 0;
  const visit = (value: unknown, path: PropertyKey[]): void => {
    if (path.length > LIMITS.requestDepth) {
      const message = `${String(path[0])} is nested deeper than the limit of ${LIMITS.requestDepth}`;
      throw invalid('TOO_DEEP', `${message}. Flatten it.`, { limit: LIMITS.requestDepth });
    }
    bytes += typeof value === 'string' ? textBytes(value, path) : 2;
    if (bytes > LIMITS.requestBytes) throw tooLarge('The request', LIMITS.requestBytes);
    if (!Array.isArray(value) && !isRecord(value)) return;
    for (const [key, item] of Object.entries(value)) {
      bytes += Array.isArray(value) ? 0 : key.length;
      visit(item, [...path, key]);
    }
  };
  visit(data, []);
}

function textBytes(text: string, path: PropertyKey[]): number {
  const size = Buffer.byteLength(text);
  if (size > LIMITS.textBytes) throw tooLarge(fieldName(path), LIMITS.textBytes);
  if (text.includes('\0')) {
    throw invalidArgument(fieldName(path), 'contains a NUL character; remove it.');
  }
  return size;
}

function tooLarge(subject: string, limit: number) {
  const message = `${subject} is larger than the limit of ${formatBytes(limit)}.`;
  return invalid('TOO_LARGE', `${message} Put long text in a file and name the file.`, { limit });
}
