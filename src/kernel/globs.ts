import picomatch from 'picomatch';

/** Brackets and parentheses are literal in a scope, because route folders such as `[id]` use them. */
const WILDCARD = /[*?{]/;

function normalise(glob: string): string {
  const cleaned = glob.trim().replace(/^(\.?\/)+|\/+$/g, '');
  return cleaned === '' || cleaned === '.' ? '**' : cleaned;
}

function matcherFor(glob: string): (path: string) => boolean {
  return picomatch(glob.replace(/[()[\]!+@|]/g, '\\$&'), { dot: true });
}

/** A pattern with no wildcard may be a folder, so it also covers whatever lies beneath it. */
function withContents(glob: string): string[] {
  return WILDCARD.test(glob) ? [glob] : [glob, `${glob}/**`];
}

export function scopeMatcher(scope: readonly string[]): (path: string) => boolean {
  const matchers = scope.map(normalise).flatMap(withContents).map(matcherFor);
  return (path) => matchers.some((matches) => matches(path));
}

/** Whether one file could match both scopes. Where that cannot be ruled out, they overlap. */
export function scopesOverlap(first: readonly string[], second: readonly string[]): boolean {
  const seconds = second.flatMap(segmentLists);
  return first.flatMap(segmentLists).some((a) => seconds.some((b) => pathsMeet(a, b)));
}

function segmentLists(glob: string): string[][] {
  return expandBraces(normalise(glob)).map((pattern) => {
    const segments = pattern.split('/');
    const looksLikeFile = /.\.\w+$/.test(segments.at(-1) ?? '');
    return WILDCARD.test(pattern) || looksLikeFile ? segments : [...segments, '**'];
  });
}

function expandBraces(glob: string): string[] {
  // Each group multiplies the patterns, so a glob with many is widened to its fixed start instead.
  if (glob.split('{').length > 6) return [glob.replace(/[^/]*\{.*/, '**')];
  const group = /\{([^{}]*)\}/.exec(glob);
  if (!group) return [glob];
  const before = glob.slice(0, group.index);
  const after = glob.slice(group.index + group[0].length);
  return (group[1] ?? '').split(',').flatMap((option) => expandBraces(before + option + after));
}

function pathsMeet(a: string[], b: string[]): boolean {
  return patternsMeet(a, b, '**', segmentsMeet);
}

function segmentsMeet(a: string, b: string): boolean {
  return patternsMeet([...a], [...b], '*', (x, y) => x === y || x === '?' || y === '?');
}

/** Whether some sequence matches both patterns, in which `star` stands for any run of items. */
function patternsMeet(
  a: string[],
  b: string[],
  star: string,
  itemsMeet: (a: string, b: string) => boolean,
): boolean {
  const tried = new Set<string>();
  const meetFrom = (i: number, j: number): boolean => {
    if (i > a.length || j > b.length || tried.has(`${i} ${j}`)) return false;
    tried.add(`${i} ${j}`);
    const [x, y] = [a[i], b[j]];
    if (x === star || y === star) return meetFrom(i + 1, j) || meetFrom(i, j + 1);
    if (x === undefined || y === undefined) return x === y;
    return itemsMeet(x, y) && meetFrom(i + 1, j + 1);
  };
  return meetFrom(0, 0);
}
