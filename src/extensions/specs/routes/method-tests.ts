import { unique } from '../../../kernel/collections.ts';
import { type Closure, GAP } from '../code/values.ts';
import { ANY_METHOD, HTTP_METHODS } from './table.ts';

/**
 * For a handler that is given every request to its path and tells the methods apart by itself. The
 * methods that it names are handled. The others are unknown, unless it answers 405.
 */
export function methodsTakenBy(handlers: Closure[]): string[] {
  const tokens = (regex: string) =>
    handlers
      .flatMap(({ term }) =>
        term.syntax.findAll({ rule: { regex, not: { inside: { kind: 'comment' } } } }),
      )
      .map((node) => node.text());
  const names = tokens(
    `^(?i:Method(${HTTP_METHODS.join('|')}))$|^["'](${HTTP_METHODS.join('|')})["']$`,
  );
  // Answering a preflight request says nothing of the other methods.
  const methods = unique(names.map((name) => name.replace(/^Method|["']/g, '').toUpperCase()));
  if (tokens('^[Mm]ethod$').length === 0 || methods.every((method) => method === 'OPTIONS'))
    return [ANY_METHOD];
  return tokens('^(405|StatusMethodNotAllowed)$').length > 0 ? methods : [...methods, GAP];
}
