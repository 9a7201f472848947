import { countsOf, failingTestsIn, failureOutput, testsOf } from '../../../core/checks/api.ts';
import { listSome } from '../../../kernel/text.ts';
import type { CheckResult } from '../../../store/schema/queue.ts';
import type { AcceptanceTestRow } from '../../../store/schema/submissions.ts';
import { overlayOfAcceptance } from '../../landing/api.ts';
import type { Change } from '../change.ts';
import { type Flag, quote } from '../flags/flag.ts';
import { isNamedLikeTests } from '../paths.ts';
import { testsDeclaredIn } from '../source/declared-tests.ts';
import { languageOf, readSource } from '../source/lexing.ts';
import { failuresIn, type Prober } from './prober.ts';
import { isNameOf } from './test-names.ts';
import { harnessOf } from './trees.ts';

export interface AcceptanceFinding {
  flags: Flag[];
  /** What the failing checks printed, unless a hidden test had a part in it. */
  output?: string | undefined;
  /** The tests cannot be run at all, which is nothing that a worker could mend. */
  needsPerson?: boolean;
}

/** Lays the tests over the submission. They must pass there, and be seen to run. */
export async function probeAcceptance(
  prober: Prober,
  change: Change,
  tests: readonly AcceptanceTestRow[],
): Promise<AcceptanceFinding> {
  if (tests.length === 0) return { flags: [] };
  const { commit } = change;
  const runnable = runnableAmong(tests);
  // The submission's own checks have failed only if its worker disputes a visible test.
  const disputed = failuresIn(prober.results);
  if (disputed.length > 0) {
    return { flags: failing(runnableAmong(tests.filter(({ hidden }) => !hidden)), disputed) };
  }
  const cannotRun = (why: string) => ({
    flags: runnable.map((test) => notRun(test, why)),
    needsPerson: true,
  });
  if (prober.checks.length === 0) return cannotRun('the task has no check that could run it');
  const hidden = tests.filter((test) => test.hidden);
  const results = await prober.run({ start: commit, overlay: overlayOfAcceptance(tests), hidden });
  if (!results) return cannotRun('the set-up failed or a check timed out');

  const failures = failuresIn(results);
  if (failures.length > 0) {
    if (!(await prober.isSound()))
      return cannotRun('the checks fail in a fresh checkout even without it');
    const output = hidden.length === 0 ? failureOutput(failures, 2500) : undefined;
    return { flags: failing(runnable, failures), output };
  }
  // A check may pass although its tests do not.
  const ignored = runnable.filter((test) => failingTestsIn(results, test).length > 0);
  if (ignored.length > 0) return { flags: failing(ignored, results) };

  // What a harness of the worker's own reports is not taken on trust.
  const hasNewHarness = harnessOf(change, 'before').size > 0;
  const flags: Flag[] = [];
  for (const test of runnable) {
    const sighting = sightingOf(test, results, prober.results);
    if (sighting === 'passed' && !hasNewHarness) continue;
    const isSeen = sighting !== 'skipped' && (await failsWhenBroken(prober, commit, tests, test));
    if (!isSeen) flags.push(notRun(test, 'the checks pass without running it to its end'));
  }
  return { flags };
}

function notRun({ path }: AcceptanceTestRow, why: string): Flag {
  const message = `The acceptance test was not seen to run: ${why}.`;
  return { code: 'acceptance_not_run', message, path, line: null };
}

function failing(tests: readonly AcceptanceTestRow[], results: readonly CheckResult[]): Flag[] {
  const named = tests.map((test) => ({ test, names: failingTestsIn(results, test) }));
  const known = named.filter(({ names }) => names.length > 0);
  return (known.length > 0 ? known : named).map(({ test: { path, hidden }, names }) => {
    const subject = hidden ? 'hidden acceptance test' : 'acceptance test';
    const message =
      names.length > 0
        ? `The ${subject} ${listSome(names.map(quote))} fails.`
        : `The checks fail once the ${subject} ${quote(path)} is added.`;
    return { code: 'acceptance_failed', message, path, line: null };
  });
}

function declaredIn({ path, content }: AcceptanceTestRow): string[] {
  const source = readSource(path, content);
  return source ? testsDeclaredIn(source).map(({ name }) => name) : [];
}

/** The files that are tests themselves, as against their fixtures and helpers. */
function runnableAmong(tests: readonly AcceptanceTestRow[]): readonly AcceptanceTestRow[] {
  const found = tests.filter((test) => isNamedLikeTests(test.path) || declaredIn(test).length > 0);
  return found.length > 0 ? found : tests;
}

/** What the runners' reports say of a file's tests. They may say nothing. */
function sightingOf(
  test: AcceptanceTestRow,
  results: readonly CheckResult[],
  without: readonly CheckResult[],
): 'passed' | 'skipped' | undefined {
  const declared = declaredIn(test);
  const count = (runs: readonly CheckResult[], name: string, wanted: string) =>
    runs
      .flatMap((result) => testsOf(result) ?? [])
      .filter((ran) => ran.outcome === wanted && isNameOf(ran.name, name)).length;
  // The worker may have a test of the same name. A visible test is among the worker's own.
  const hasPassed = (name: string) =>
    count(results, name, 'passed') > (test.hidden ? count(without, name, 'passed') : 0);
  if (declared.length > 0 && declared.every(hasPassed)) return 'passed';
  const skipsItself = /skip|todo|ignore|xfail|Disabled/i.test(test.content);
  const skips = (runs: readonly CheckResult[]) =>
    runs.reduce((total, result) => total + (countsOf(result)?.skipped ?? 0), 0);
  const isSkipped =
    declared.some((name) => count(results, name, 'skipped') > 0) || skips(results) > skips(without);
  return isSkipped && !skipsItself ? 'skipped' : undefined;
}

/** Where no report can show that a file runs, a failure at its very end can. */
async function failsWhenBroken(
  prober: Prober,
  commit: string,
  tests: readonly AcceptanceTestRow[],
  target: AcceptanceTestRow,
): Promise<boolean> {
  const broken = tests.map((test) =>
    test === target ? { ...test, content: withFailure(test) } : test,
  );
  const hidden = broken.filter((test) => test.hidden);
  // A linter would fail on the addition, whether or not anything runs it.
  const testing = prober.checks.filter(({ name, run }) => /test|spec/i.test(name + run));
  const checks = testing.length > 0 ? testing : prober.checks;
  const results = await prober.run({
    start: commit,
    overlay: overlayOfAcceptance(broken),
    hidden,
    checks,
  });
  return results !== undefined && failuresIn(results).length > 0;
}

function withFailure(test: AcceptanceTestRow): string {
  const { path, content } = test;
  const declaresTests = declaredIn(test).length > 0;
  switch (languageOf(path)) {
    case 'javascript': {
      const declare = /\b(it|test)\(/.exec(content)?.[1];
      const failure = "throw new Error('This was to fail');";
      return `${content}\n${declaresTests && declare ? `${declare}('runs last', () => { ${failure} });` : failure}\n`;
    }
    case 'python': {
      if (!declaresTests) return `${content}\nraise SystemExit(1)\n`;
      const failure =
        'class Zz(__import__("unittest").TestCase):\n    def test_zz(self): self.fail()\n';
      // A file that runs its own tests does so in its last lines.
      return content.replace(/^(?=if __name__ ==)|$(?![\s\S])/m, `\n${failure}\n`);
    }
    case 'go':
      return `${content}\nfunc TestRunsLast(t *testing.T) { t.Fail() }\n`;
    case 'rust':
      return `${content}\n#[test]\nfn zz_runs_last() { panic!() }\n`;
    case 'java':
      return content.replace(
        /\}\s*$/,
        '@Test public void zzRunsLast() { throw new Error(); }\n}\n',
      );
    case 'ruby':
      return `${content}\nraise 'This was to fail'\n`;
    case undefined:
      return /\.(ba)?sh$/.test(path) || content.startsWith('#!')
        ? `${content.replace(/\bexit 0\s*$/, '')}\nexit 1\n`
        : 'This was to fail.\n';
  }
}
