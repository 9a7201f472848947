import { countsOf, describeFailure, failureOutput } from '../../../core/checks/api.ts';
import { listSome } from '../../../kernel/text.ts';
import { git, splitEntries } from '../../../repo/git.ts';
import type { CheckResult } from '../../../store/schema/queue.ts';
import type { Proof } from '../../../store/schema/submissions.ts';
import type { Change } from '../change.ts';
import { type Flag, flagAt, flagOnFile, onOldSide, quote } from '../flags/flag.ts';
import { editedTests, type Inventory } from '../inventory.ts';
import type { Terms } from '../terms.ts';
import { failedNames, failuresIn, type Prober } from './prober.ts';
import { followRenames } from './renames.ts';
import { isNameOf } from './test-names.ts';
import { harnessOf, type Overlay, oldTestsOf, touchesOldTests } from './trees.ts';

export interface OldTestsFinding {
  outcome: Proof['old_tests'];
  flags: Flag[];
  /** What the failing checks printed. */
  output?: string;
}

const ONLY_READS_CODE =
  /lint|format|fmt|prettier|biome|ruff|flake8|black|clippy|\bvet\b|rubocop|style/i;
const MISSED_COVERAGE = /coverage.{0,80}(threshold|not reached|fail.under|below)|fail.under/i;
const COMMAND_NOT_FOUND = 127;

/** What has to be put back to see the base's tests and harness. Undefined if nothing has. */
export function restorationOf(change: Change, inventory: Inventory) {
  const tests = oldTestsOf(change, inventory);
  const harness = harnessOf(change, 'before');
  if (harness.size === 0 && !touchesOldTests(change, tests)) return undefined;
  return { tests, harness };
}

/** Runs the checks on the new code with the base's tests and harness. */
export async function probeOldTests(
  prober: Prober,
  change: Change,
  inventory: Inventory,
  { mayRename, request }: Terms,
): Promise<OldTestsFinding> {
  const restoration = restorationOf(change, inventory);
  if (!restoration || change.base === null) return { outcome: 'untouched', flags: [] };
  const { tests, harness } = restoration;
  const followed = mayRename ? followRenames(tests, change, inventory, request) : tests;
  const overlay = new Map([...followed, ...harness]);
  // With the harness as it was, a linter has already judged all that is going to land.
  const checks = prober.checks.filter(
    ({ name }) => harness.size > 0 || !judgesTestsAsCode(resultOf(prober.results, name)),
  );
  if (checks.length === 0) return { outcome: 'unknown', flags: [] };
  const results = await prober.run({ start: change.commit, overlay, checks });
  if (!results) return { outcome: 'unknown', flags: [] };

  const failures = await withoutSideEffects(prober, change, restoration, failuresIn(results));
  if (failures.length === 0) return { outcome: 'pass', flags: [] };
  if (await hadNoTests(prober, change, failures)) return { outcome: 'untouched', flags: [] };
  // The old harness may call a runner that is no longer among the dependencies.
  const couldNotStart = failures.every(({ exit_code }) => exit_code === COMMAND_NOT_FOUND);
  if (couldNotStart || !(await prober.isSound())) return { outcome: 'unknown', flags: [] };
  const flags = blame(failures, change, inventory, overlay);
  return { outcome: 'fail', flags, output: failureOutput(failures, 2500) };
}

function resultOf(results: readonly CheckResult[], name: string): CheckResult | undefined {
  return results.find((result) => result.name === name);
}

function judgesTestsAsCode(result: CheckResult | undefined): boolean {
  if (!result || countsOf(result)) return false;
  const title = `${result.name} ${result.command}`;
  return ONLY_READS_CODE.test(title) && !/test|spec/i.test(result.name);
}

/**
 * Old tests do not cover new code, and may hold the very lint errors that the task was to mend. Such
 * a failure counts only if the old harness also finds it in the submission's own tests.
 */
async function withoutSideEffects(
  prober: Prober,
  { commit }: Change,
  { tests, harness }: { tests: Overlay; harness: Overlay },
  failures: CheckResult[],
): Promise<CheckResult[]> {
  const doubtful = failures.filter(
    (failure) =>
      judgesTestsAsCode(resultOf(prober.results, failure.name)) ||
      (countsOf(failure)?.failed === 0 && MISSED_COVERAGE.test(failure.output)),
  );
  if (doubtful.length === 0 || tests.size === 0) return failures;
  const certain = failures.filter((failure) => !doubtful.includes(failure));
  if (harness.size === 0) return certain;
  const checks = prober.checks.filter(({ name }) => resultOf(doubtful, name));
  const again = await prober.run({ start: commit, overlay: harness, checks });
  return [...certain, ...failuresIn(again ?? [])];
}

/** The task that writes a project's first tests also has to make the checks run them. */
async function hadNoTests(prober: Prober, change: Change, failures: CheckResult[]) {
  const { base, files, classify } = change;
  const addsTests = files.some(({ role, before }) => role === 'test' && !before);
  const isAboutTests = ({ name, command }: CheckResult) => /test|spec/i.test(name + command);
  const namesNone = (failure: CheckResult) => isAboutTests(failure) && !countsOf(failure)?.failed;
  if (base === null || !addsTests || !failures.every(namesNone)) return false;
  const listing = await git(prober.root, [
    'ls-tree',
    '-r',
    '-z',
    '--name-only',
    '--full-tree',
    base,
  ]);
  return !splitEntries(listing).some((path) => classify(path) === 'test');
}

/** Points at the failing tests that the change edited or removed, or else at a file that it touched. */
function blame(failures: CheckResult[], change: Change, inventory: Inventory, overlay: Overlay) {
  const names = failedNames(failures);
  const touched = [...editedTests(inventory).map(({ after }) => after), ...inventory.removed];
  const culprits = touched.filter((test) => names.some((name) => isNameOf(name, test.name)));
  const flags = culprits.map((test) => {
    const message = `The test ${quote(test.name)}, as it was, fails on the new code.`;
    const flag = flagAt('old_tests_fail', test.source, test.at, message);
    return inventory.removed.includes(test) ? onOldSide(flag) : flag;
  });
  if (flags.length > 0) return flags;

  const restored = change.files.filter(({ path }) => overlay.has(path));
  const isMentioned = (path: string) => failures.some(({ output }) => output.includes(path));
  const file =
    restored.find(({ path, before }) => before && isMentioned(path)) ??
    restored.find(({ role }) => role === 'harness') ??
    restored.find(({ before }) => before) ??
    restored[0];
  const what = names.length > 0 ? names.map(quote) : failures.map(describeFailure);
  const message = `With the tests and harness as they were, the new code fails: ${listSome(what, 3)}.`;
  return [flagOnFile('old_tests_fail', file, message)];
}
