import { flatten, indentOf, type NestedResult } from './lines.ts';
import { type Format, reportOn } from './report.ts';

const RESULT = /^ *(not )?ok(?: \d+)?(?: -)?(?: (\S.*))?$/;
const BOOKKEEPING = /^ *(duration_ms|failureType|type):/;

/** The Test Anything Protocol, which node:test prints up to Node 22, as do tape, tap and Bats. */
export const tap: Format = {
  signature: /^(TAP version \d+|1\.\.\d+)$/m,
  read(lines) {
    const results: NestedResult[] = [];
    // A group that is written with braces has its result before its tests.
    const openGroups: NestedResult[] = [];
    let endOfYaml: string | undefined;
    for (const line of lines) {
      const latest = results.at(-1);
      const match = RESULT.exec(line);
      if (line === endOfYaml) endOfYaml = undefined;
      else if (endOfYaml !== undefined) {
        if (!BOOKKEEPING.test(line)) latest?.detail.push(line);
      } else if (latest && /^ +---$/.test(line)) endOfYaml = line.replace('---', '...');
      else if (match) (line.endsWith(' {') ? openGroups : results).push(readResult(match));
      else if (line.trim() === '}') results.push(...openGroups.splice(-1));
      else if (/^ *# (?!Subtest|\w+ +[\d.]+$)/.test(line)) latest?.detail.push(line);
    }
    const { tests, failures } = flatten(results);
    return reportOn(tests, failures);
  },
};

function readResult([line, not, rest = '']: RegExpExecArray): NestedResult {
  const [title = '', directive = ''] = rest.split(/(?:^| )# (?=skip|todo|time=)/i);
  const isSkipped = /^(skip|todo)/i.test(directive);
  return {
    name: title.replace(/ \{$/, '').replace(/\\([#\\])/g, '$1'),
    outcome: isSkipped ? 'skipped' : not ? 'failed' : 'passed',
    indent: indentOf(line),
    detail: [],
  };
}
