import { unique } from './collections.ts';
import { invalid } from './errors.ts';
import { LIMITS } from './limits.ts';
import { clip } from './text.ts';

// Globs are not turned into regular expressions, which backtrack without end on `*a*a*a*a*a*b`.

/** Brackets and parentheses are literal in a scope, because route folders such as `[id]` use them. */
const WILDCARD = /[*?{]/;

/** Two scopes that take more comparisons than this to tell apart are taken to overlap. */
const MOST_COMPARISONS = 10_000_000;
const MOST_PATTERNS = 5000;

export const GLOB_LIMITS =
  `A glob may have ${LIMITS.globCharacters} characters, and its braces may stand for ` +
  `${LIMITS.globAlternatives} patterns.`;

export function isWithinGlobLimits(glob: string): boolean {
  return expandBraces(glob) !== undefined;
}

export function scopeMatcher(scope: readonly string[]): (path: string) => boolean {
  const patterns = scope.flatMap((glob) => {
    const alternatives = expandBraces(glob);
    if (!alternatives) throw invalid('TOO_LARGE', `${clip(glob, 60)} is too large. ${GLOB_LIMITS}`);
    // A pattern with no wildcard may be a folder, so it also covers whatever lies beneath it.
    const contents = WILDCARD.test(glob) ? [] : ['**'];
    return alternatives.map((pattern) => [...segmentsOf(pattern), ...contents]);
  });
  const nameMatches = (pattern: string, name: string) =>
    matches(pattern, name, '*', (wanted, found) => wanted === found || wanted === '?');
  return (path) => {
    const names = path.split('/').filter(Boolean);
    return patterns.some((pattern) => matches(pattern, names, '**', nameMatches));
  };
}

/** Whether one file could match both scopes. Where that cannot be ruled out, they overlap. */
export function scopesOverlap(first: readonly string[], second: readonly string[]): boolean {
  let comparisons = 0;
  const isSpent = () => ++comparisons > MOST_COMPARISONS;
  const charactersMeet = (a: string, b: string) => isSpent() || a === b || a === '?' || b === '?';
  const segmentsMeet = (a: string, b: string) =>
    isSpent() || a === b || patternsMeet(a, b, '*', charactersMeet);
  const seconds = segmentLists(second);
  return segmentLists(first).some((a) =>
    seconds.some((b) => isSpent() || patternsMeet(a, b, '**', segmentsMeet)),
  );
}

function segmentsOf(pattern: string): string[] {
  const segments = pattern
    .trim()
    .replace(/^\*\*(?=\.\w+$)/, '**/*')
    // `packages/*/**` is what lies in the packages, and not a file beside them.
    .replace(/(?<=(?<!\*)\*\/\*\*)$/, '/*')
    .split('/')
    .filter((segment) => segment !== '' && segment !== '.');
  return segments.length === 0 ? ['**'] : segments;
}

/** A glob that stands for too many patterns is widened to the folders before its first brace. */
function segmentLists(scope: readonly string[]): string[][] {
  const lists: string[][] = [];
  for (const glob of scope) {
    const alternatives = lists.length < MOST_PATTERNS ? expandBraces(glob) : undefined;
    for (const pattern of alternatives ?? [widen(glob)]) {
      const segments = segmentsOf(pattern);
      const looksLikeFile = /.\.\w+$/.test(segments.at(-1) ?? '');
      lists.push(WILDCARD.test(pattern) || looksLikeFile ? segments : [...segments, '**']);
    }
  }
  return lists;
}

function widen(glob: string): string {
  const brace = glob.indexOf('{');
  return brace < 0 ? glob : `${glob.slice(0, glob.lastIndexOf('/', brace) + 1)}**`;
}

/** Undefined if the glob is over a limit. */
function expandBraces(glob: string): string[] | undefined {
  if (glob.length > LIMITS.globCharacters) return undefined;
  let patterns = [glob];
  while (patterns.length <= LIMITS.globAlternatives) {
    const expanded = unique(patterns.flatMap(expandOneGroup));
    if (expanded.every((pattern, index) => pattern === patterns[index])) return expanded;
    patterns = expanded;
  }
  return undefined;
}

/** Braces with neither a comma nor a range such as `{1..5}` are literal. */
function expandOneGroup(glob: string): string[] {
  const group = /\{(?:(\w)\.\.(\w)|([^{},]*,[^{}]*))\}/.exec(glob);
  if (!group) return [glob];
  const [whole, from = '', to = '', list] = group;
  const before = glob.slice(0, group.index);
  const after = glob.slice(group.index + whole.length);
  return (list?.split(',') ?? charactersBetween(from, to)).map((one) => before + one + after);
}

function charactersBetween(from: string, to: string): string[] {
  const ends = [from.charCodeAt(0), to.charCodeAt(0)];
  const lowest = Math.min(...ends);
  const length = Math.max(...ends) - lowest + 1;
  return Array.from({ length }, (_none, index) => String.fromCharCode(lowest + index));
}

/** The characters of a name, or the names of a path. */
type Items = string | readonly string[];
type ItemsMeet = (a: string, b: string) => boolean;

/** Whether some sequence matches both patterns, in which `star` stands for any run of items. */
function patternsMeet(a: Items, b: Items, star: string, itemsMeet: ItemsMeet): boolean {
  if (!b.includes(star)) return matches(a, b, star, itemsMeet);
  if (!a.includes(star)) return matches(b, a, star, itemsMeet);
  // Each one's stars can take all that the other has between its stars, so only the ends can clash.
  const endsMeet = (start: number, step: number) => {
    for (let index = start; ; index += step) {
      const [x = star, y = star] = [a.at(index), b.at(index)];
      if (x === star || y === star) return true;
      if (!itemsMeet(x, y)) return false;
    }
  };
  return endsMeet(0, 1) && endsMeet(-1, -1);
}

/** After a mismatch only the latest star takes one more item, as no earlier star could do better. */
function matches(pattern: Items, items: Items, star: string, itemsMeet: ItemsMeet): boolean {
  let afterStar = -1;
  let takenUpTo = 0;
  let next = 0;
  for (let position = 0; position < items.length; ) {
    const wanted = pattern[next];
    if (wanted === star) {
      next += 1;
      afterStar = next;
      takenUpTo = position;
    } else if (wanted !== undefined && itemsMeet(wanted, items[position] ?? '')) {
      next += 1;
      position += 1;
    } else {
      if (afterStar < 0) return false;
      next = afterStar;
      takenUpTo += 1;
      position = takenUpTo;
    }
  }
  while (pattern[next] === star) next += 1;
  return next === pattern.length;
}
