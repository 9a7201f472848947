import { countsIn, failuresBetween, linesBetween, matchesIn } from './lines.ts';
import {
  addCounts,
  type Format,
  ifComplete,
  type Outcome,
  type TestCounts,
  type TestOutcome,
} from './report.ts';

const PYTEST_OUTCOMES: Record<string, Outcome> = {
  PASSED: 'passed',
  XPASS: 'passed',
  FAILED: 'failed',
  ERROR: 'failed',
  SKIPPED: 'skipped',
  XFAIL: 'skipped',
};
const WORD = `(?<word>${Object.keys(PYTEST_OUTCOMES).join('|')})`;
const NODE_ID = String.raw`(?<file>[^\s:]+)::(?<name>[^\s[]+(?:\[.*?\])?)`;
const VERBOSE_RESULT = new RegExp(String.raw`^${NODE_ID} (?:<- \S+ )?${WORD}\b`);
const SUMMARY_RESULT = new RegExp(String.raw`^(?:\[gw\d+\] \[ *\d+%\] )?${WORD} ${NODE_ID}(?: |$)`);
const PYTEST_TOTALS = /^(=+ )?(\d+ [a-z ]{1,20}(, \d+ [a-z ]{1,20})*|no tests ran) in [\d.]+s\b/;

/** pytest names tests with `-v`, and in the summary that `-r` asks for. It may do both. */
export const pytest: Format = {
  signature: new RegExp(`${PYTEST_TOTALS.source}|^=+ test session starts =+$`, 'm'),
  read(lines) {
    const tests = new Map<string, TestOutcome>();
    let session = 0;
    for (const line of lines) {
      if (PYTEST_TOTALS.test(line)) session += 1;
      const match = VERBOSE_RESULT.exec(line) ?? SUMMARY_RESULT.exec(line);
      const { file = '', name = '', word = '' } = match?.groups ?? {};
      const outcome = PYTEST_OUTCOMES[word];
      const key = `${session} ${file}::${name}`;
      // A test that passes and then fails in its teardown is listed as both.
      if (outcome && tests.get(key)?.outcome !== 'failed') tests.set(key, { name, outcome, file });
    }
    const counts = countsIn(lines, PYTEST_TOTALS);
    const errors = linesBetween(lines, /^=+ (FAILURES|ERRORS) =+$/, /^=+ .* =+$/);
    const failures = failuresBetween(errors, /^_+ (?!_ )(.+) _+$/, /^-+ .* -+$/).map(
      ({ name, detail }) => {
        // The rest is the source of each function on the stack.
        const essence = detail.filter((line) => /^([E>] |\S+:\d+:)/.test(line));
        return { name, detail: essence.length > 0 ? essence : detail };
      },
    );
    return { tests: ifComplete([...tests.values()], counts), counts, failures };
  },
};

const UNITTEST_TOTAL = /^Ran (\d+) tests? in [\d.]+s$/;
const UNITTEST_TITLE = /^(\w+) \(([\w.]+)\)/;

/** unittest names tests only with `-v`. */
export const unittest: Format = {
  signature: new RegExp(UNITTEST_TOTAL.source, 'm'),
  read(lines) {
    const failures = failuresBetween(lines, /^(?:FAIL|ERROR): (.+)$/, /^(={70}$|Ran \d+ test)/).map(
      ({ name, detail }) => ({
        name: unittestName(name),
        detail: detail.filter((line) => !/^-{70}$/.test(line)),
      }),
    );
    // What a test prints comes between its name and its verdict, so failures are taken from below.
    const failed = new Set(failures.map(({ name }) => name));
    const tests: TestOutcome[] = [];
    let previous = '';
    for (const line of lines) {
      if (/^\w+ \([\w.]+\)( \.\.\.|$)/.test(line) && line !== previous) {
        const name = unittestName(line);
        tests.push({ name, outcome: failed.has(name) ? 'failed' : 'passed' });
      }
      const latest = tests.at(-1);
      const isSkip = /^(\S.* \.\.\. )?(skipped ['"]|expected failure$)/.test(line);
      if (latest && isSkip) latest.outcome = 'skipped';
      previous = line;
    }
    const counts = addCounts(
      lines.flatMap((line, index) => unittestCounts(line, lines[index + 2])),
    );
    return { tests: ifComplete(tests, counts), counts, failures };
  },
};

/** Before Python 3.11, the brackets hold the class without the method. */
function unittestName(title: string): string {
  const [, method, place] = UNITTEST_TITLE.exec(title) ?? [];
  if (place === undefined) return title;
  return place.endsWith(`.${method}`) ? place : `${place}.${method}`;
}

/** Reads `Ran 4 tests in 0.1s`, and the verdict below it: `FAILED (failures=1, skipped=1)`. */
function unittestCounts(line: string, verdict = ''): TestCounts[] {
  const total = UNITTEST_TOTAL.exec(line)?.[1];
  if (total === undefined) return [];
  const counts = { failed: 0, skipped: 0 };
  for (const [, label = '', number] of matchesIn(verdict.split(/[(,)] ?/), /^(.+)=(\d+)$/)) {
    counts[/^(skipped|expected failures)$/.test(label) ? 'skipped' : 'failed'] += Number(number);
  }
  return [{ passed: Math.max(0, Number(total) - counts.failed - counts.skipped), ...counts }];
}
