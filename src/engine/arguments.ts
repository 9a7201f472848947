import { isRecord } from '../kernel/collections.ts';
import { invalid, invalidArgument } from '../kernel/errors.ts';
import { foldName, nearest } from '../kernel/text.ts';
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
  for (const { path, key, unused } of isActionWrong ? [] : result.unknownKeys) {
    const field = fieldName([...path, key]);
    const meant = nearest(key, unused);
    if (meant) throw invalidArgument(field, `is not an argument. Did you mean "${meant}"?`);
    warn(`${field} is not an argument of ${operation.name}, and was ignored.`);
  }
  if (result.ok) return result.value;
  const { problems } = result;
  throw invalid('INVALID_ARGUMENT', describeProblems(problems), { field: problems[0]?.field });
}

/** A text argument before the schema has seen it; the ways of leaving one out give undefined. */
export function textArgument(given: Record<string, unknown>, name: string): string | undefined {
  const value = given[name];
  const text = typeof value === 'string' || typeof value === 'number' ? String(value).trim() : '';
  return text === '' || text === 'null' ? undefined : text;
}
