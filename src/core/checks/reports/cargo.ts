import { countsIn, failuresBetween } from './lines.ts';
import { type Format, ifComplete, type Outcome, type TestOutcome } from './report.ts';

const OUTCOMES: Record<string, Outcome> = { ok: 'passed', FAILED: 'failed', ignored: 'skipped' };

export const cargo: Format = {
  signature: /^(running \d+ tests?$|error: could not compile )/m,
  read(lines) {
    const tests: TestOutcome[] = [];
    let file: string | undefined;
    for (const line of lines) {
      // Unit tests are listed under the root of their crate, which need not be their own file.
      if (/^ +(Running|Doc-tests) /.test(line)) file = /Running (\S+\.rs) /.exec(line)?.[1];
      const [, title = '', word = ''] = /^test (.+) \.\.\. (ok|FAILED|ignored)\b/.exec(line) ?? [];
      const outcome = OUTCOMES[word];
      // The name of a test in a comment holds its line, which any edit above it would change.
      const name = title.replace(/ \(line \d+\)| - should panic$/g, '');
      if (outcome) tests.push({ name, outcome, ...(file && { file }) });
    }
    const counts = countsIn(lines, /^test result: /);
    const compileError =
      /^(error(?:\[E\d+\])?: (?!could not|aborting|(doc)?test failed|\d+ target).+)$/;
    const failures = [
      ...failuresBetween(lines, /^---- (.+) stdout ----$/, /^(failures:$|note: run with )/),
      ...failuresBetween(lines, compileError, /^$/),
    ];
    return { tests: ifComplete(tests, counts), counts, failures };
  },
};
