import { sum } from '../../kernel/collections.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import { clip, clipMiddle, clipStart, head, oneLine } from '../../kernel/text.ts';
import type { CheckResult } from '../../store/schema/queue.ts';
import { indentOf } from './reports/lines.ts';
import type { Failure } from './reports/report.ts';

const KEPT_FAILURES = 20;
const KEPT_DETAIL = 12_000;
const KEPT_LINES = 400;
/** A failure that gets less room than this says too little, so fewer are shown instead. */
const SMALLEST_SHARE = 500;
const LAST_LINES = 6;

/** Frames of a stack that are in the runtime or a dependency. */
const FOREIGN_FRAME =
  /node:(internal|async_hooks)|^\s*(at|❯) .*(node_modules\/|\((org\.junit|java\.base))|\(<anonymous>\)|^\s*at (org\.junit|java\.base)/;

/** The first failures, in the size in which they are stored. */
export function condenseFailures(failures: readonly Failure[]): CheckResult['failures'] {
  if (failures.length === 0) return undefined;
  const first = failures.slice(0, KEPT_FAILURES).map(({ name, detail }, _index, kept) => {
    const lines = detail
      .slice(0, KEPT_LINES)
      .map((line) => clip(line, SMALLEST_SHARE))
      .filter((line) => line.trim() !== '' && !FOREIGN_FRAME.test(line));
    const margin = Math.min(...lines.map(indentOf));
    const text = maskSecrets(lines.map((line) => `  ${line.slice(margin)}`).join('\n'));
    return {
      name: clip(maskSecrets(oneLine(name)), 200),
      detail: clipMiddle(text, Math.floor(KEPT_DETAIL / kept.length)),
    };
  });
  return { total: failures.length, first };
}

const PASSING_TEST =
  /^(PASSED |=== RUN | *--- PASS: | *[✓✔] |test \S+ \.\.\. ok$|[^\s#]+#test_\S* = [\d.]+ s = \.$)/;

/** A check can fail for what came before its list of passing tests, such as too little coverage. */
export function withoutPassingTests(output: string): string {
  return output
    .split('\n')
    .filter((line) => !PASSING_TEST.test(head(line, SMALLEST_SHARE)))
    .join('\n');
}

/** What a reader needs of a check's output, in `room` characters: what failed, and then its end. */
export function excerptOf({ failures, output }: CheckResult, room: number): string {
  if (!failures) return clipStart(output, room);
  // A command may go on to fail for another reason, which only its last lines would show.
  const lastLines = output.split('\n').slice(-LAST_LINES).join('\n');
  const end = `The output ends:\n${clipStart(lastLines, Math.floor(room / 5))}`;
  const available = room - end.length - 30;
  const texts = failures.first.map(({ name, detail }) => `Failed: ${name}\n${detail}`.trimEnd());
  const sizeAt = (share: number) => sum(texts.map(({ length }) => Math.min(length, share) + 2));
  while (texts.length > 1 && sizeAt(SMALLEST_SHARE) > available) texts.pop();
  // Short failures leave their room to the long ones.
  let share = available;
  while (share > 0 && sizeAt(share) > available) share = Math.floor(share * 0.9);
  const parts = texts.map((text) => clipMiddle(text, share));
  if (failures.total > texts.length) parts.push(`And ${failures.total - texts.length} more.`);
  return [...parts, end].join('\n\n');
}
