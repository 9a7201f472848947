import { unique } from '../../kernel/collections.ts';
import type { CheckResult } from '../../store/schema/queue.ts';
import { testsOf } from './tests.ts';

export interface TestFile {
  path: string;
  content: string;
}

/**
 * The names that the file itself gives to those of its tests that failed. A runner's name for a test
 * may go on to give the test's inputs, so no more of it is taken than that.
 */
export function failingTestsIn(results: readonly CheckResult[], { content }: TestFile): string[] {
  const reported = results.flatMap((result) => [
    ...(result.failures?.first ?? []),
    ...(testsOf(result) ?? []).filter(({ outcome }) => outcome === 'failed'),
  ]);
  const isTitle = (title: string) =>
    [`'`, '"', '`'].some(
      (mark) =>
        content.includes(`(${mark}${title}${mark},`) ||
        content.includes(`it ${mark}${title}${mark}`),
    );
  const functions = new Set(content.match(/(?<=\b(?:def|func|fn|void) )\w+/g));
  return unique(
    reported.flatMap(({ name }) => {
      const title = name.split(/ [>›] /).findLast(isTitle);
      const [path = ''] = name.split(/[[( ]|\/(?<=^Test\w*\/)/, 1);
      return title ?? path.split(/\W+/).findLast((word) => functions.has(word)) ?? [];
    }),
  );
}

/** The result of a check that ran hidden tests, with nothing of what it printed but their names. */
export function conceal(result: CheckResult, hidden: readonly TestFile[]): CheckResult {
  const names = hidden.flatMap((file) => failingTestsIn([result], file));
  const first = names.map((name) => ({ name, detail: '' }));
  const output = [
    'Hidden acceptance tests took part, so the output is not kept. Run the checks to see the others.',
    ...names.map((name) => `Failed: ${name}`),
  ].join('\n');
  const failures = names.length > 0 ? { total: names.length, first } : undefined;
  return { ...result, output, failures };
}
