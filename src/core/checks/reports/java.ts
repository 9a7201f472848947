import { failuresBetween, matchesIn } from './lines.ts';
import { addCounts, type Format } from './report.ts';

// Both tools name their tests in JUnit XML. What they print is read when those files are not found.

const SUREFIRE_TOTALS =
  /^(?:\[\w+\] )?Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)(, Flakes: \d+)?$/;

export const surefire: Format = {
  signature: new RegExp(SUREFIRE_TOTALS.source, 'm'),
  read(lines) {
    const counts = matchesIn(lines, SUREFIRE_TOTALS).map((match) => {
      const [total = 0, failures = 0, errors = 0, skipped = 0] = match.slice(1).map(Number);
      return { passed: total - failures - errors - skipped, failed: failures + errors, skipped };
    });
    const start = /^(?:\[ERROR\] )?(?!Tests run)(\S+) +(?:-- )?Time elapsed: .* <<< \w+!$/;
    return { counts: addCounts(counts), failures: failuresBetween(lines, start, /^(\[|$)/) };
  },
};

const GRADLE_TOTALS = /^(\d+) tests? completed, (\d+) failed(?:, (\d+) skipped)?$/;

/** Gradle prints totals only when a test fails. */
export const gradle: Format = {
  signature: new RegExp(GRADLE_TOTALS.source, 'm'),
  read(lines) {
    const counts = matchesIn(lines, GRADLE_TOTALS).map((match) => {
      const [total = 0, failed = 0, skipped = 0] = match.slice(1).map((part) => Number(part ?? 0));
      return { passed: total - failed - skipped, failed, skipped };
    });
    const failures = failuresBetween(lines, /^(\S+ > .+) FAILED$/, /^(\S|$)/);
    return { counts: addCounts(counts), failures };
  },
};
