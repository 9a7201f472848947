import type { UnknownKey } from '../kernel/coerce.ts';
import { isRecord } from '../kernel/collections.ts';
import { invalid, invalidArgument } from '../kernel/errors.ts';
import { LIMITS } from '../kernel/limits.ts';
import { clip, foldName, nearest, plural } from '../kernel/text.ts';
import {
  type Coerced,
  checkCoerced,
  coerceTo,
  describeProblems,
  fieldName,
} from '../kernel/validate.ts';
import type { Operation } from './operation.ts';

/** Any call may carry these, whether or not its operation declares them. */
const AMBIENT_ARGUMENTS = [
  'project_id',
  'project_path',
  'workspace_id',
  'worktree',
  'worker_id',
  'session_id',
  '_session_id',
];

const MOST_WARNINGS = 20;

export interface Arguments extends Coerced {
  /** Everything that was given, under its declared name where it has one. */
  all: Record<string, unknown>;
}

/** Brings arguments to their declared names and types, once, so that all who read them agree. */
export function coerceArguments(operation: Operation, given: Record<string, unknown>): Arguments {
  const { value, unknownKeys } = coerceTo(operation.input, given);
  const undeclared = new Map<string, unknown>();
  const unknown = unknownKeys.filter(({ path, key }) => {
    if (path.length > 0) return true;
    const ambient = ambientName(key);
    undeclared.set(ambient ?? key, given[key]);
    return ambient === undefined;
  });
  return {
    value,
    unknownKeys: unknown,
    all: { ...Object.fromEntries(undeclared), ...(isRecord(value) && value) },
  };
}

function ambientName(key: string): string | undefined {
  if (AMBIENT_ARGUMENTS.includes(key)) return key;
  return AMBIENT_ARGUMENTS.find((name) => foldName(name) === foldName(key));
}

/**
 * An unknown argument that resembles a real one is refused, as ignoring `dependancies` would start
 * a task too early. Any other is ignored with a warning.
 */
export function checkArguments(
  operation: Operation,
  given: Arguments,
  warn: (message: string) => void,
): unknown {
  const result = checkCoerced(operation.input, given);
  // The arguments of an action that does not exist would only draw the eye from that.
  const isActionWrong = !result.ok && result.problems.some(({ field }) => field === 'action');
  if (!isActionWrong) reportUnknown(operation, result.unknownKeys, warn);
  if (result.ok) return result.value;
  const { problems } = result;
  throw invalid('INVALID_ARGUMENT', describeProblems(problems), { field: problems[0]?.field });
}

function reportUnknown(
  { name }: Operation,
  unknown: UnknownKey[],
  warn: (message: string) => void,
): void {
  const fieldOf = ({ path, key }: UnknownKey) => clip(fieldName([...path, key]), 200);
  const limit = LIMITS.unknownArguments;
  if (new Set(unknown.map(({ key }) => key)).size > limit) {
    const message = `The call has over ${limit} names that are not arguments of ${name}.`;
    throw invalid('TOO_LARGE', `${message} Leave them out.`, { limit });
  }
  for (const one of unknown) {
    const meant = nearest(one.key, one.unused);
    if (meant) throw invalidArgument(fieldOf(one), `is not an argument. Did you mean "${meant}"?`);
  }
  for (const one of unknown.slice(0, MOST_WARNINGS)) {
    warn(`${fieldOf(one)} is not an argument of ${name}, and was ignored.`);
  }
  const others = unknown.length - MOST_WARNINGS;
  if (others > 0) warn(`So ${others === 1 ? 'was' : 'were'} ${plural(others, 'other')}.`);
}

/** A text argument before the schema has seen it; the ways of leaving one out give undefined. */
export function textArgument(given: Record<string, unknown>, name: string): string | undefined {
  const value = given[name];
  const text = typeof value === 'string' || typeof value === 'number' ? String(value).trim() : '';
  return text === '' || text === 'null' ? undefined : text;
}
