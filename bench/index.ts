import { fork } from 'node:child_process';
import { once } from 'node:events';
import { cpus } from 'node:os';
import { markdownTable } from '../src/kernel/markdown.ts';
import type { Benchmark, Figure } from './benchmark.ts';
import { conflicts } from './conflicts.ts';
import { editing } from './editing.ts';
import { growth } from './growth.ts';
import { history } from './history.ts';
import { hook } from './hook.ts';
import { importGrowth } from './import-growth.ts';
import { linearity } from './linearity/index.ts';
import { peers } from './peers/index.ts';
import { plan } from './plan/index.ts';
import { proof } from './proof/index.ts';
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
  ...linearity,
  runner,
  plan,
  editing,
  conflicts,
  peers,
  proof,
];

const words = process.argv.slice(2);
const firstOption = words.findIndex((word) => word.startsWith('-'));
const names = firstOption === -1 ? words : words.slice(0, firstOption);
const args = words.slice(names.length);
if (args.length > 0 && ![plan.name, proof.name].includes(names.join())) {
  console.error(
    `Only "${plan.name}" and "${proof.name}" take options, each when it is named alone.`,
  );
  process.exit(2);
}
const unknown = names.find((name) => !BENCHMARKS.some((benchmark) => benchmark.name === name));
if (unknown !== undefined) {
  console.error(
    `There is no benchmark "${unknown}": ${BENCHMARKS.map(({ name }) => name).join(', ')}.`,
  );
  process.exit(2);
}

/** In a process of its own: one with a large heap is slow to fork, which flatters a ratio of starts. */
async function runApart({ name }: Benchmark): Promise<Figure[]> {
  console.error(`Measuring ${name}…`);
  const child = fork(import.meta.filename, [name, ...args]);
  const figures: Figure[] = [];
  child.on('message', (figure: Figure) => figures.push(figure));
  const [code] = await once(child, 'close');
  if (code !== 0) process.exit(1);
  return figures;
}

function printReport(figures: Figure[]): void {
  const verdict = ({ isMet }: Figure) => (isMet === undefined ? '' : isMet ? 'yes' : '**no**');
  const rows = figures.map((figure) => [
    figure.measure,
    figure.result,
    figure.goal,
    verdict(figure),
  ]);
  console.log(`Node ${process.versions.node}, ${cpus().length} cores of ${cpus()[0]?.model}\n`);
  console.log(markdownTable(['Measure', 'Result', 'Goal', 'Met'], rows));
}

const chosen = BENCHMARKS.filter(({ name, onRequest }) =>
  names.length > 0 ? names.includes(name) : !onRequest,
);
const figures: Figure[] = [];
for (const benchmark of chosen) {
  figures.push(...(await (process.send ? benchmark.run(args) : runApart(benchmark))));
}
if (process.send) for (const figure of figures) process.send(figure);
else if (figures.length > 0) printReport(figures);
