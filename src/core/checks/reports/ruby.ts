import { countsIn, failuresBetween, indentOf, linesBetween, Outline } from './lines.ts';
import { type Format, ifComplete, type Outcome, type TestOutcome, totalOf } from './report.ts';

const MINITEST_TOTALS = /^\d+ runs, \d+ assertions, /;
const MINITEST_OUTCOMES: Record<string, Outcome> = {
  '.': 'passed',
  F: 'failed',
  E: 'failed',
  S: 'skipped',
};

/** minitest names tests only with `-v`. */
export const minitest: Format = {
  signature: new RegExp(MINITEST_TOTALS.source, 'm'),
  read(lines) {
    const tests: TestOutcome[] = [];
    // What a test prints comes between its name and its verdict.
    let name: string | undefined;
    for (const line of lines) {
      name = /^([^\s#][^#]*#test_.*?) =( |$)/.exec(line)?.[1] ?? name;
      const outcome = MINITEST_OUTCOMES[/\d s = (.)$/.exec(line)?.[1] ?? ''];
      if (name === undefined || !outcome) continue;
      tests.push({ name, outcome });
      name = undefined;
    }
    const counts = countsIn(lines, MINITEST_TOTALS);
    const start = /^ *(?:\d+\) )?(Failure|Error):$/;
    const failures = failuresBetween(
      lines,
      start,
      /^( *\d+\) Skipped:|\d+ runs, |Finished in )/,
    ).map(({ detail: [title = '', ...detail] }) => ({
      name: title.replace(/( \[\S+\])?:$/, ''),
      detail,
    }));
    return { tests: ifComplete(tests, counts), counts, failures };
  },
};

const RSPEC_TOTALS = /^\d+ examples?, \d+ failures?/;

/** RSpec names tests only with `--format documentation`. */
export const rspec: Format = {
  signature: new RegExp(RSPEC_TOTALS.source, 'm'),
  read(lines) {
    const counts = countsIn(lines, RSPEC_TOTALS);
    const end = lines.findIndex((line) => /^(Pending:|Failures:|Finished in )/.test(line));
    const tests = readDocumentation(lines.slice(0, end));
    const errors = linesBetween(lines, /^Failures:$/, /^Finished in /);
    return {
      // Nothing marks a line as a test, so the names are believed only if their number is right.
      tests: counts && tests.length === totalOf(counts) ? tests : undefined,
      counts,
      failures: failuresBetween(errors, /^ {2}\d+\) (.+)$/, /^\S/),
    };
  },
};

/** A test is an indented line that has none below it. */
function readDocumentation(lines: readonly string[]): TestOutcome[] {
  const outline = new Outline();
  return lines.flatMap((line, index): TestOutcome[] => {
    if (line === '') return [];
    const [title = '', note] = line.trim().split(/ \((FAILED - |PENDING: )/);
    const name = outline.enter(indentOf(line), title);
    if (indentOf(line) === 0 || indentOf(lines[index + 1] ?? '') > indentOf(line)) return [];
    if (note === undefined) return [{ name, outcome: 'passed' }];
    return [{ name, outcome: note.startsWith('FAILED') ? 'failed' : 'skipped' }];
  });
}
