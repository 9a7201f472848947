import { cpus } from 'node:os';
import { markdownTable } from '../src/kernel/markdown.ts';
import type { Benchmark, Figure } from './benchmark.ts';
import { conflicts } from './conflicts.ts';
import { growth } from './growth.ts';
import { history } from './history.ts';
import { hook } from './hook.ts';
import { importGrowth } from './import-growth.ts';
import { peers } from './peers/index.ts';
import { runner } from './runner.ts';
import { footprint, start } from './start.ts';
import { fairness, sqliteRate } from './throughput.ts';

const BENCHMARKS: Benchmark[] = [
  growth,
  history,
  start,
  hook,
  footprint,
  sqliteRate,
  fairness,
  importGrowth,
  runner,
  conflicts,
  peers,
];

const names = process.argv.slice(2);
const unknown = names.find((name) => !BENCHMARKS.some((benchmark) => benchmark.name === name));
if (unknown !== undefined) {
  console.error(
    `There is no benchmark "${unknown}": ${BENCHMARKS.map(({ name }) => name).join(', ')}.`,
  );
  process.exit(2);
}

const figures: Figure[] = [];
for (const benchmark of BENCHMARKS) {
  if (names.length > 0 ? !names.includes(benchmark.name) : benchmark.onRequest) continue;
  console.error(`Measuring ${benchmark.name}…`);
  figures.push(...(await benchmark.run()));
}

const verdict = ({ isMet }: Figure) => (isMet === undefined ? '' : isMet ? 'yes' : '**no**');
const rows = figures.map((figure) => [figure.measure, figure.result, figure.goal, verdict(figure)]);
console.log(`Node ${process.versions.node}, ${cpus().length} cores of ${cpus()[0]?.model}\n`);
console.log(markdownTable(['Measure', 'Result', 'Goal', 'Met'], rows));
