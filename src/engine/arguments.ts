import { invalid, invalidArgument } from '../kernel/errors.ts';
import { nearest } from '../kernel/text.ts';
import { describeProblems, fieldName, validate } from '../kernel/validate.ts';
import type { Operation } from './operation.ts';

/** Any call may carry these, whether or not its operation declares them. */
const AMBIENT_ARGUMENTS = new Set([
  'project_id',
  'project_path',
  'workspace_id',
  'worktree',
  'worker_id',
  'session_id',
  '_session_id',
]);

/**
 * An unknown argument that resembles a real one is refused, as ignoring `dependancies` would start
 * a task too early. Any other is ignored with a warning.
 */
export function parseArguments(
  operation: Operation,
  given: unknown,
  warn: (message: string) => void,
): unknown {
  const result = validate(operation.input, given);
  for (const { path, key, unused } of result.strays) {
    if (path.length === 0 && AMBIENT_ARGUMENTS.has(key)) continue;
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
