import {
  addCounts,
  type Failure,
  NAME_SEPARATOR,
  type Outcome,
  type TestCounts,
  type TestOutcome,
} from './report.ts';

export function indentOf(line: string): number {
  return line.length - line.trimStart().length;
}

export function matchesIn(lines: readonly string[], pattern: RegExp): RegExpExecArray[] {
  return lines.map((line) => pattern.exec(line)).filter((match) => match !== null);
}

/** One failure for each line that matches `start`, whose first group names it, up to `end`. */
export function failuresBetween(lines: readonly string[], start: RegExp, end: RegExp): Failure[] {
  const failures: Failure[] = [];
  let open: Failure | undefined;
  for (const line of lines) {
    const name = start.exec(line)?.[1];
    if (name !== undefined) {
      open = { name, detail: [] };
      failures.push(open);
    } else if (end.test(line)) open = undefined;
    else open?.detail.push(line);
  }
  return failures;
}

/** The lines after each that matches `start`, up to one that matches `end`. */
export function linesBetween(lines: readonly string[], start: RegExp, end: RegExp): string[] {
  let isInside = false;
  return lines.filter((line) => {
    const isStart = start.test(line);
    isInside = isStart || (isInside && !end.test(line));
    return isInside && !isStart;
  });
}

const COUNTED_AS: Record<string, Outcome | 'total'> = {
  passed: 'passed',
  passing: 'passed',
  xpassed: 'passed',
  failed: 'failed',
  failing: 'failed',
  failure: 'failed',
  error: 'failed',
  skipped: 'skipped',
  skip: 'skipped',
  pending: 'skipped',
  ignored: 'skipped',
  todo: 'skipped',
  xfailed: 'skipped',
  run: 'total',
  example: 'total',
};

/** Adds up the summary lines, which read like `3 passed, 1 failed` or `4 runs, 1 failures`. */
export function countsIn(lines: readonly string[], summary: RegExp): TestCounts | undefined {
  const summaries = lines.filter((line) => summary.test(line));
  return addCounts(
    summaries.map((line) => {
      const found = { passed: 0, failed: 0, skipped: 0, total: 0 };
      for (const [, number, word = ''] of line.matchAll(/\b(\d+) ([a-z]+?)s?\b/g)) {
        const kind = Object.hasOwn(COUNTED_AS, word) && COUNTED_AS[word];
        if (kind) found[kind] += Number(number);
      }
      const { passed, failed, skipped, total } = found;
      return { passed: Math.max(passed, total - failed - skipped), failed, skipped };
    }),
  );
}

/** Names tests in an indented list, where a group's line comes before its tests. */
export class Outline {
  #groups: { indent: number; name: string }[] = [];

  /** The full name of what is on this line. Any line may turn out to be a group. */
  enter(indent: number, name: string): string {
    this.#groups = [...this.#groups.filter((group) => group.indent < indent), { indent, name }];
    return this.#groups.map((group) => group.name).join(NAME_SEPARATOR);
  }
}

export interface NestedResult extends TestOutcome {
  indent: number;
  detail: string[];
}

/**
 * The tests and failures of an indented list in which a group's result comes after its tests. A
 * group counts as a test only if it failed and none of its tests did, as when a hook throws.
 */
export function flatten(results: readonly NestedResult[]) {
  const leaves: NestedResult[] = [];
  for (const result of results) {
    const members = leaves.splice(
      leaves.findLastIndex(({ indent }) => indent <= result.indent) + 1,
    );
    for (const member of members) {
      const name = result.name + NAME_SEPARATOR + member.name;
      leaves.push({ ...member, name, indent: result.indent });
    }
    const failedAlone = result.outcome === 'failed' && !members.some(hasFailed);
    if (members.length === 0 || failedAlone) leaves.push(result);
  }
  return {
    tests: leaves.map(({ name, outcome }) => ({ name, outcome })),
    failures: leaves.filter(hasFailed).map(({ name, detail }) => ({ name, detail })),
  };
}

function hasFailed({ outcome }: TestOutcome): boolean {
  return outcome === 'failed';
}
