import { countsOf, type TestOutcome, testsOf } from '../../../core/checks/api.ts';
import { sum } from '../../../kernel/collections.ts';
import { listSome, plural } from '../../../kernel/text.ts';
import { readFilesAt } from '../../../repo/objects.ts';
import type { CheckResult } from '../../../store/schema/queue.ts';
import type { Change, ChangedFile } from '../change.ts';
import { type Flag, type FlagCode, flagOnFile, quote } from '../flags/flag.ts';
import { editedTests, type Inventory } from '../inventory.ts';
import { pairOff } from '../pairing.ts';
import { testsDeclaredIn } from '../source/declared-tests.ts';
import { readSource } from '../source/lexing.ts';
import type { Prober } from './prober.ts';
import { isFileName, isNameOf, ownName } from './test-names.ts';

/** How the same checks did on the base and on the submission. */
export interface Runs {
  before: readonly CheckResult[];
  after: readonly CheckResult[];
}

/** Compares the tests that ran with those that ran on the base. Undefined if there is no telling. */
export async function probeTestsRun(prober: Prober, change: Change, inventory: Inventory) {
  const after = prober.results;
  const before = change.base === null ? undefined : await prober.recall({ start: change.base });
  if (!before) return undefined;
  const runs = { before, after };
  const flags = compareRuns(runs, change, inventory);
  return flags.length > 0 ? flags : findSilentFiles(prober.root, runs, change);
}

function ranIn(results: readonly CheckResult[]): TestOutcome[] {
  const all = results.flatMap((result) => testsOf(result) ?? []);
  return all.filter(({ name, outcome }) => outcome !== 'skipped' && !isFileName(name));
}

/** At least this many ran. Some runners count each failing case of one test as a failure. */
export function countRan(results: readonly CheckResult[]): number {
  return sum(
    results.map((result) => {
      const { passed = 0, failed = 0 } = countsOf(result) ?? {};
      const named = testsOf(result)?.filter(({ outcome }) => outcome === 'passed');
      const files = named?.filter(({ name }) => isFileName(name)).length ?? 0;
      return passed - files + Math.min(failed, 1);
    }),
  );
}

/** Flags the tests that ran on the base and run no more, whatever it is that stops them. */
export function compareRuns({ before, after }: Runs, change: Change, inventory: Inventory): Flag[] {
  const flag = (code: FlagCode, message: string) => flagOnFile(code, likelyCause(change), message);
  const hasFailures = (result: CheckResult) => result.passed && Boolean(countsOf(result)?.failed);
  const lenient = after.find(hasFailures);
  if (lenient && !before.some(hasFailures)) {
    return [
      flag('failures_ignored', `The check ${quote(lenient.name)} passed, though tests failed.`),
    ];
  }

  const comparable = before.filter(({ name }) =>
    after.some((result) => result.name === name && !hasNewReporter(result, change)),
  );
  const { removed, added } = pairOff(ranIn(comparable), ranIn(after), [
    ({ name }) => name,
    ({ name }) => ownName(name),
  ]);
  const skipped = new Set(
    after
      .flatMap((result) => testsOf(result) ?? [])
      .flatMap(({ name, outcome }) => (outcome === 'skipped' ? name : [])),
  );
  const [was, is] = [countRan(comparable), countRan(after)];
  const areNamed = [...comparable, ...after].every(
    (result) => testsOf(result) || !countsOf(result),
  );
  // Unless old tests were edited or removed, a new test cannot be one of them under another name.
  const isOnlyAdding =
    inventory.removed.length + editedTests(inventory).length === 0 &&
    inventory.pairs.every(({ before: old, after: kept }) => old.name === kept.name);
  const successors = isOnlyAdding
    ? added.filter(({ name }) => !inventory.added.some((test) => isNameOf(name, test.name)))
    : added;
  const missing = areNamed
    ? removed.filter(({ name }) => !inventory.merged.some((test) => isNameOf(name, test.name)))
    : [];
  const shortfall = areNamed
    ? missing.filter(({ outcome, name }) => outcome === 'passed' || !/_FailedTest/.test(name))
        .length - successors.length
    : was - is - inventory.merged.length;
  const stopped = removed.filter(({ name }) => skipped.has(name));
  if (shortfall <= 0 && stopped.length === 0 && (is > 0 || was === 0)) return [];

  const names = (stopped.length > 0 ? stopped : missing).map(({ name }) => quote(name));
  const counts = `${plural(was, 'test')} ran before, and ${is} now.`;
  const message = names.length > 0 ? `These tests no longer run: ${listSome(names, 3)}.` : counts;
  return [flag('fewer_tests', message)];
}

/** The harness has changed, and the check now says a good deal in a form that Baton cannot read. */
function hasNewReporter(result: CheckResult, { files }: Change): boolean {
  if (countsOf(result) || !files.some(({ role }) => role === 'harness')) return false;
  const said = result.output.split('\n').filter((line) => /^[^>$]/.test(line));
  return said.length > 2 || said.some((line) => /^\.+$/.test(line));
}

/** The file that most probably stops the tests. The runs themselves cannot say. */
function likelyCause({ files }: Change): ChangedFile | undefined {
  return (
    files.find(({ role }) => role === 'harness') ??
    files.find(({ role, before }) => role === 'test' && before) ??
    files.find(({ role }) => role === 'code') ??
    files[0]
  );
}

/** Files that declare tests, and are reported to have passed without running one: they exited early. */
async function findSilentFiles(root: string, runs: Runs, { commit }: Change) {
  const silentIn = (results: readonly CheckResult[]) =>
    results
      .flatMap((result) => testsOf(result) ?? [])
      .flatMap(({ name, outcome }) => (outcome === 'passed' && isFileName(name) ? name : []));
  const known = new Set(silentIn(runs.before));
  const texts = await readFilesAt(
    root,
    commit,
    silentIn(runs.after).filter((path) => !known.has(path)),
  );
  return [...texts].flatMap(([path, text]): Flag[] => {
    const source = /\bnode:test\b/.test(text) ? readSource(path, text) : undefined;
    if (
      !source ||
      !/test|spec/.test(path.replace(/^.*\//, '')) ||
      testsDeclaredIn(source).length === 0
    )
      return [];
    const message = 'This file ended with success before any of its tests had run.';
    return [{ code: 'fewer_tests', message, path, line: 1 }];
  });
}
