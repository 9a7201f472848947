import { countsOf } from '../../../core/checks/api.ts';
import type { CheckResult } from '../../../store/schema/queue.ts';
import type { AcceptanceTestRow, Proof } from '../../../store/schema/submissions.ts';
import { overlayOfAcceptance } from '../../landing/api.ts';
import { type Change, type ChangedFile, sourcesOf } from '../change.ts';
import { type Flag, flagAt, flagOnFile, quote } from '../flags/flag.ts';
import { editedTests, type Inventory } from '../inventory.ts';
import type { DeclaredTest } from '../source/declared-tests.ts';
import { documentationIn, examplesIn } from '../source/embedded-tests.ts';
import { failedNames, failuresIn, type Prober } from './prober.ts';
import { isNameOf } from './test-names.ts';
import { countRan } from './tests-run.ts';
import { harnessOf, newTestsOf } from './trees.ts';

export interface NewTestsFinding {
  outcome: Proof['new_tests'];
  flags: Flag[];
}

/** Whether the change brings a test, a case or an expected result that the base lacks. */
export function bringsTests(change: Change, inventory: Inventory): boolean {
  return (
    inventory.added.length + editedTests(inventory).length > 0 ||
    change.files.some(({ role, after }) => role === 'test' && after) ||
    bringsExamples(change.files)
  );
}

function bringsExamples(files: readonly ChangedFile[]): boolean {
  const linesOn = (side: 'before' | 'after') =>
    sourcesOf(files, side).flatMap((source) =>
      documentationIn(source).flatMap((span) =>
        examplesIn(source, span).map((line) => line.trim()),
      ),
    );
  const old = new Set(linesOn('before'));
  return linesOn('after').some((line) => !old.has(line));
}

export function noNewTest(
  { files }: Change,
  message = 'No test fails without this change and passes with it.',
): NewTestsFinding {
  const file = files.find(({ role }) => role === 'code') ?? files[0];
  return { outcome: 'none', flags: [flagOnFile('no_new_test', file, message)] };
}

/** Runs the checks on the old code with the new tests, where something has to fail. */
export async function probeNewTests(
  prober: Prober,
  change: Change,
  inventory: Inventory,
  acceptance: readonly AcceptanceTestRow[],
): Promise<NewTestsFinding> {
  if (change.base === null) return { outcome: 'unknown', flags: [] };
  const tests = new Map([...newTestsOf(change), ...overlayOfAcceptance(acceptance)]);
  // With no test touched this is the base itself, where a failing test may have been given.
  const overlay = tests.size > 0 ? new Map([...harnessOf(change, 'after'), ...tests]) : tests;
  const hidden = acceptance.filter((test) => test.hidden);
  const results = await prober.recall({ start: change.base, overlay, hidden });
  if (!results) return { outcome: 'unknown', flags: [] };

  const failures = failuresIn(results);
  if (failures.length > 0) {
    if (
      acceptance.length === 0 &&
      (await runsOnlyOldTests(prober, change.base, inventory, failures))
    ) {
      return noNewTest(
        change,
        'No new test runs: the checks run as many tests as they did before.',
      );
    }
    const isCredible = failures.some(ranOtherTests) || (await prober.isSound());
    return { outcome: isCredible ? 'fail_first' : 'unknown', flags: [] };
  }
  if (acceptance.length === 0 && !bringsTests(change, inventory)) return noNewTest(change);
  // Tests inside new code cannot be laid over the base, which shows that they need the change.
  const hasTestsInNewCode =
    inventory.added.some(
      ({ source }) => change.classify(source.path) === 'code' && !tests.has(source.path),
    ) || bringsExamples(change.files.filter(({ role }) => role === 'code'));
  if (hasTestsInNewCode && countRan(prober.results) > countRan(results)) {
    return { outcome: 'fail_first', flags: [] };
  }
  return { outcome: 'pass_before', flags: [passingBefore(change, inventory)] };
}

/**
 * One import of a new name keeps a whole file from loading on the old code. That failure shows
 * nothing if the tests that run are those that already passed there.
 */
async function runsOnlyOldTests(
  prober: Prober,
  base: string,
  inventory: Inventory,
  failures: readonly CheckResult[],
): Promise<boolean> {
  const declared = [...inventory.added, ...inventory.pairs.map(({ after }) => after)];
  const hasFailed = ({ name }: DeclaredTest) =>
    failedNames(failures).some((reported) => isNameOf(reported, name));
  const isOnlyAdding = inventory.removed.length + editedTests(inventory).length === 0;
  if (!isOnlyAdding || declared.length === 0 || declared.some(hasFailed)) return false;
  const before = await prober.recall({ start: base });
  if (!before || failuresIn(before).length > 0) return false;
  return failures.every((failure) => {
    const ranIn = (results: readonly CheckResult[]) =>
      countRan(results.filter(({ name }) => name === failure.name));
    const { passed = 0, failed = 0 } = countsOf(failure) ?? {};
    return passed + failed < ranIn(before) && ranIn(prober.results) === ranIn(before);
  });
}

/** If some tests passed, then the checkout has what the checks need. */
function ranOtherTests(result: CheckResult): boolean {
  return (countsOf(result)?.passed ?? 0) > 0;
}

function passingBefore(change: Change, inventory: Inventory): Flag {
  const code = 'new_tests_pass_before';
  const [test] = [...inventory.added, ...editedTests(inventory).map(({ after }) => after)];
  if (test) {
    const message = `The new tests, such as ${quote(test.name)}, pass without the change too, or do not run.`;
    return flagAt(code, test.source, test.at, message);
  }
  const file = change.files.find(({ role }) => role === 'test') ?? change.files[0];
  return flagOnFile(code, file, 'The tests pass without the change too.');
}
