import { failuresBetween } from './lines.ts';
import { type Failure, type Format, type Outcome, reportOn, type TestOutcome } from './report.ts';

const OUTCOMES: Record<string, Outcome> = { PASS: 'passed', FAIL: 'failed', SKIP: 'skipped' };
const PACKAGE_RESULT = /^(ok {2}|FAIL)\t\S/;

/** `go test` names passing tests only with `-v`. */
export const go: Format = {
  signature: new RegExp(PACKAGE_RESULT.source, 'm'),
  read(lines) {
    const tests: TestOutcome[] = [];
    const failures: Failure[] = [];
    // A test's messages come before its result with `-v`, and after it without.
    const messages = new Map<string, string[]>();
    let detail: string[] = [];
    for (const line of lines) {
      const [, word = '', finished] = /--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$/.exec(line) ?? [];
      const name = finished ?? /^=== (?:RUN|CONT|NAME|PAUSE) +(\S+)$/.exec(line)?.[1];
      if (name !== undefined) {
        detail = messages.get(name) ?? [];
        messages.set(name, detail);
        const outcome = OUTCOMES[word];
        if (outcome) tests.push({ name, outcome });
        if (outcome === 'failed') failures.push({ name, detail });
      } else if (PACKAGE_RESULT.test(line) || /^(PASS|FAIL)$/.test(line)) {
        messages.clear();
        detail = [];
      } else detail.push(line);
    }
    // A test that has nothing to say failed only because one of its subtests did.
    const causes = failures.filter(
      ({ name, detail }, index) =>
        detail.length > 0 || !failures[index + 1]?.name.startsWith(`${name}/`),
    );
    const buildErrors = failuresBetween(lines, /^# (\S+)( \[\S+\])?$/, /^(?!\S+\.go:\d|\t)/);
    const all = [...buildErrors.filter(({ detail }) => detail.length > 0), ...causes];
    return lines.some((line) => line.startsWith('=== RUN '))
      ? reportOn(tests, all)
      : { failures: all };
  },
};
