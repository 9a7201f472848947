import { groupBy } from '../../../kernel/collections.ts';
import {
  countsIn,
  failuresBetween,
  flatten,
  indentOf,
  linesBetween,
  matchesIn,
  type NestedResult,
  Outline,
} from './lines.ts';
import {
  type Failure,
  type Format,
  ifComplete,
  NAME_SEPARATOR,
  type Outcome,
  reportOn,
  type TestOutcome,
} from './report.ts';

function outcomeOf(mark: string): Outcome {
  if ('✓✔√'.includes(mark)) return 'passed';
  return '×✕✖'.includes(mark) ? 'failed' : 'skipped';
}

function withoutDuration(title: string): string {
  return title.replace(/ (\([\d.]+ ?m?s\)|\d+ms)$/, '');
}

const NODE_RESULT = /^ *([✔✖﹣⚠▶]) (.*) \([\d.]+ms\)( # .*)?$/;

/** The `spec` reporter of node:test, which is its default from Node 23. */
export const nodeSpec: Format = {
  signature: /^ℹ tests \d+$/m,
  read(lines) {
    const results: NestedResult[] = [];
    const repeated: Failure[] = [];
    let isRepeating = false;
    let detail: string[] = [];
    for (const line of lines) {
      // Failures are listed again after the totals. Newer versions give the error only there.
      if (line === '✖ failing tests:') isRepeating = true;
      else if (/^[✔▶>ℹ] /.test(line)) isRepeating = false;
      const [, mark, name = '', directive] = NODE_RESULT.exec(line) ?? [];
      if (mark === undefined) {
        if (/^( {2}|$)/.test(line) && !/^ *▶ /.test(line)) detail.push(line);
        else detail = [];
        continue;
      }
      detail = [];
      const outcome = directive ? 'skipped' : outcomeOf(mark);
      if (isRepeating) repeated.push({ name, detail });
      else results.push({ name, outcome, indent: indentOf(line), detail });
    }
    const errors = groupBy(repeated.reverse(), ({ name }) => name);
    for (const result of results.filter(({ outcome }) => outcome === 'failed')) {
      result.detail = errors.get(result.name)?.pop()?.detail ?? result.detail;
    }
    const { tests, failures } = flatten(results);
    return reportOn(tests, failures);
  },
};

const VITEST_TEST = /^ ([✓×↓□]) +(?:\|[^|]+\| |\S+ {2})?(\S+) > (.+)$/;
const VITEST_FILE = /^ [✓❯] +(?:\|[^|]+\| |\S+ {2})?(\S+) +\(\d+ tests?\b/;

/** Vitest names files by default, and tests with `--reporter=verbose`. */
export const vitest: Format = {
  signature: /^ Test Files {2}\S/m,
  read(lines) {
    const counts = countsIn(lines, /^ +Tests {2}\S/);
    const tests = matchesIn(lines, VITEST_TEST).map(([, mark = '', file = '', title = '']) => ({
      name: withoutDuration(title),
      outcome: outcomeOf(mark),
      file,
    }));
    return {
      tests: ifComplete(tests, counts),
      counts,
      files: matchesIn(lines, VITEST_FILE).map(([, file = '']) => file),
      failures: failuresBetween(lines, /^ FAIL +(\S.*)$/, /^(⎯| Test Files )/),
    };
  },
};

const JEST_FILE = /^ ?(?:PASS|FAIL) +(?:\S+ +)??(?:\.\/)?(\S+\.\w+)(?: \(.*\))?$/;
const JEST_TEST = /^ +([✓√✕×○✎]) (?:(?<=[○✎] )(?:skipped|todo) )?(.*)$/;

/** Jest names files by default, and tests with `--verbose` or when there is one file. */
export const jest: Format = {
  signature: /^Test Suites: /m,
  read(lines) {
    // Those after this heading have been printed once already.
    const once = linesBetween(['Tests:', ...lines], /^Tests:/, /^Summary of all failing tests$/);
    const counts = countsIn(lines, /^Tests: /);
    const files: string[] = [];
    const tests: TestOutcome[] = [];
    let outline: Outline | undefined;
    for (const line of once) {
      const file = JEST_FILE.exec(line)?.[1];
      const [, mark, title = line.trim()] = JEST_TEST.exec(line) ?? [];
      if (file !== undefined) {
        files.push(file);
        outline = new Outline();
      } else if (!/^ {2,}[^ ●]/.test(line)) outline = undefined;
      else if (outline) {
        const name = outline.enter(indentOf(line), withoutDuration(title));
        if (mark) tests.push({ name, outcome: outcomeOf(mark), file: files.at(-1) ?? '' });
      }
    }
    const failures = failuresBetween(
      once,
      /^ {2}● (?!Console$)(.+)$/,
      /^(\S| {2}● | (PASS|FAIL) )/,
    );
    return { tests: ifComplete(tests, counts), counts, files, failures };
  },
};

const MOCHA_TOTAL = /^ {2}\d+ passing \(\w+\)$/;

export const mocha: Format = {
  signature: new RegExp(MOCHA_TOTAL.source, 'm'),
  read(lines) {
    const counts = countsIn(lines, /^ {2}\d+ (passing \(\w+\)|failing|pending)$/);
    const tests: TestOutcome[] = [];
    const outline = new Outline();
    const endOfErrors = /^(> |\$ | {2,}[✔✓] )/;
    let isListing = true;
    for (const line of lines) {
      if (MOCHA_TOTAL.test(line)) isListing = false;
      else if (endOfErrors.test(line)) isListing = true;
      const [, mark, title] = /^(?: {2})+(?:([✔✓-]|\d+\)) )?(\S.*)$/.exec(line) ?? [];
      if (title === undefined) continue;
      const name = outline.enter(indentOf(line), withoutDuration(title));
      if (!mark || !isListing) continue;
      tests.push({ name, outcome: mark.endsWith(')') ? 'failed' : outcomeOf(mark) });
    }
    const errors = linesBetween(lines, /^ {2}\d+ failing$/, endOfErrors);
    const failures = failuresBetween(errors, /^ {2}\d+\) (.+)$/, /^\S+ (ERR!|error) /);
    return { tests: ifComplete(tests, counts), counts, failures: failures.map(joinMochaTitle) };
  },
};

/** The title of a failure goes on for a line a group, and ends with a colon. */
function joinMochaTitle({ name, detail }: Failure): Failure {
  const lines = [name, ...detail];
  const length = lines.findIndex((line) => line.endsWith(':')) + 1 || 1;
  const title = lines.slice(0, length).map((line) => line.trim());
  return { name: title.join(NAME_SEPARATOR).replace(/:$/, ''), detail: lines.slice(length) };
}

const TYPE_ERROR = /^(\S.*?)(?::| -) (error TS\d+: .*)$/;

export const tsc: Format = {
  signature: / error TS\d+: /,
  read(lines) {
    // The message moves to a line of its own, under the place that it is about.
    const split = lines.flatMap((line) => {
      const [, place, message] = TYPE_ERROR.exec(line) ?? [];
      return place ? [`\t${place}`, message ?? ''] : line;
    });
    return { failures: failuresBetween(split, /^\t(.+\d\)?)$/, /^(?!error TS| {2}\S| {4})/) };
  },
};
