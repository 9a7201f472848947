export type Outcome = 'passed' | 'failed' | 'skipped';

export interface TestOutcome {
  /** With the groups that it is in, and without its file. Two tests may have the same name. */
  name: string;
  outcome: Outcome;
  /** As the runner printed it, if it did. */
  file?: string;
}

export type TestCounts = Record<Outcome, number>;

/** Something that went wrong: a test, a file that could not be loaded, or a compiler's error. */
export interface Failure {
  name: string;
  /** What the runner said about it. */
  detail: string[];
}

/** What one runner said. */
export interface Report {
  /** Every test that ran. Absent if the runner named only some, or none. */
  tests?: TestOutcome[] | undefined;
  counts?: TestCounts | undefined;
  /** The files whose tests ran, from a runner that may name those and not the tests. */
  files?: string[];
  failures: Failure[];
}

/** How to read what one runner prints. */
export interface Format {
  /** Matches a line that only this runner prints. */
  signature: RegExp;
  /** The lines hold all of a check's output, so they may include other runners' and several runs. */
  read(lines: readonly string[]): Report;
}

/** Joins a test's name to those of its groups. */
export const NAME_SEPARATOR = ' > ';

export function tally(tests: readonly TestOutcome[]): TestCounts {
  const counts = { passed: 0, failed: 0, skipped: 0 };
  for (const { outcome } of tests) counts[outcome] += 1;
  return counts;
}

export function addCounts(all: readonly TestCounts[]): TestCounts | undefined {
  if (all.length === 0) return undefined;
  return all.reduce((total, counts) => ({
    passed: total.passed + counts.passed,
    failed: total.failed + counts.failed,
    skipped: total.skipped + counts.skipped,
  }));
}

export function totalOf({ passed, failed, skipped }: TestCounts): number {
  return passed + failed + skipped;
}

/** A report from a runner that names each test. */
export function reportOn(tests: TestOutcome[], failures: Failure[]): Report {
  return { tests, counts: tally(tests), failures };
}

/** The tests, unless the runner's totals show that more of them ran than it named. */
export function ifComplete(tests: TestOutcome[], counts: TestCounts | undefined) {
  if (!counts) return tests.length > 0 ? tests : undefined;
  const named = tally(tests);
  const isSilent = tests.length === 0 && counts.failed > 0;
  return named.passed >= counts.passed && !isSilent ? tests : undefined;
}
