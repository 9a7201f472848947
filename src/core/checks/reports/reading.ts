import { groupBy, unique } from '../../../kernel/collections.ts';
import { head } from '../../../kernel/text.ts';
import { cargo } from './cargo.ts';
import { go } from './go.ts';
import { gradle, surefire } from './java.ts';
import { jest, mocha, nodeSpec, tsc, vitest } from './javascript.ts';
import { readJunit } from './junit.ts';
import { pytest, unittest } from './python.ts';
import { addCounts, type Report, totalOf } from './report.ts';
import { minitest, rspec } from './ruby.ts';
import { tap } from './tap.ts';

const FORMATS = [
  tsc,
  tap,
  nodeSpec,
  vitest,
  jest,
  mocha,
  pytest,
  unittest,
  go,
  cargo,
  surefire,
  gradle,
  rspec,
  minitest,
];

/** Longer lines are cut before any pattern sees them, which keeps reading linear in the input. */
const LONGEST_LINE = 500;

/** All that a check's output and the XML files that it wrote say, from however many runners. */
export function readReports(output: string, xmlFiles: readonly string[] = []): Report {
  const lines = separatePackages(
    output.split('\n').map((line) => head(line, LONGEST_LINE).trimEnd()),
  );
  const text = lines.join('\n');
  const printed = FORMATS.filter(({ signature }) => signature.test(text)).map((format) =>
    format.read(lines),
  );
  const written = xmlFiles.flatMap((xml) => readJunit(xml) ?? []);

  // A runner that wrote XML has usually printed the same tests too. Equal totals give that away.
  const sizeOf = ({ counts }: Report) => counts && totalOf(counts);
  const writtenSizes = new Set([...written, merge(written)].map(sizeOf));
  const others = printed.filter((report) => !report.counts || !writtenSizes.has(sizeOf(report)));
  return { ...merge([...others, ...written]), files: merge(printed).files ?? [] };
}

function merge(reports: readonly Report[]): Report {
  const namesTests = reports.some(({ tests }) => tests);
  return {
    tests: namesTests ? reports.flatMap(({ tests }) => tests ?? []) : undefined,
    counts: addCounts(reports.flatMap(({ counts }) => counts ?? [])),
    files: unique(reports.flatMap(({ files }) => files ?? [])),
    failures: reports.flatMap(({ failures }) => failures),
  };
}

/** pnpm and Turborepo run packages side by side, and start each line with its package and script. */
function separatePackages(lines: string[]): string[] {
  const announcement = /^(\S+ [\w:-]+)\$ |^([^\s:]+:[\w:-]+): cache (?:miss|hit|bypass)/;
  const labels = new Set(lines.flatMap((line) => announcement.exec(line)?.slice(1) ?? []));
  if (labels.size === 0) return lines;
  const labelOf = (line: string) => {
    const [label = ''] = line.split(/:(?: |$)/, 1);
    return labels.has(label) ? label : '';
  };
  return [...groupBy(lines, labelOf)].flatMap(([label, own]) =>
    own.map((line) => (label === '' ? line : line.slice(`${label}: `.length))),
  );
}
