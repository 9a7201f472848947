import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { toCsv } from '../src/kernel/csv.ts';
import type { Benchmark, Figure } from './benchmark.ts';
import { BATON, scratchFolder, scratchRepository } from './scratch.ts';

const SMALL = 10_000;
const LARGE = 100_000;

/** Ten times the tasks may cost this many times as much: linear, with room for the indexes. */
const MOST_GROWTH = 13;

/** Runs inside the measured process, and reports as that ends. */
const REPORT_USAGE = `process.on('exit', () => {
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  console.error('usage', (userCPUTime + systemCPUTime) / 1e6, maxRSS / 1024);
});`;

/** Families of ten, each after the one before, with a chain of subtasks in each. */
function tasksOf(count: number) {
  return Array.from({ length: count }, (_, index) => {
    const step = index % 10;
    const previous = step === 0 ? index - 10 : index - 1;
    return {
      id: `T${index}`,
      title: `Handle case ${index} of the importer`,
      description: `Case ${index} is read, checked and stored. Its test passes.`,
      after: previous < 0 || step === 1 ? undefined : `T${previous}`,
      parent: step === 0 ? undefined : `T${index - step}`,
    };
  });
}
type Task = ReturnType<typeof tasksOf>[number];

const FILES: Record<string, (tasks: Task[]) => string> = {
  'plan.json': (tasks) => JSON.stringify({ title: 'Growth', tasks }),
  'plan.yaml': (tasks) => {
    const entries = tasks.map((task) =>
      Object.entries(task).flatMap(([field, value]) => (value ? `${field}: ${value}` : [])),
    );
    return `title: Growth\ntasks:\n${entries.map((lines) => `  - ${lines.join('\n    ')}\n`).join('')}`;
  },
  'tasks.csv': (tasks) =>
    toCsv(['id', 'title', 'description', 'after', 'parent'], tasks.map(Object.values)),
  'issues.jsonl': (tasks) => {
    const beads = tasks.map(({ after, ...task }) => ({
      ...task,
      issue_type: 'task',
      dependencies: after ? [{ depends_on_id: after, type: 'blocks' }] : [],
    }));
    return beads.map((bead) => `${JSON.stringify(bead)}\n`).join('');
  },
};

function measure(name: string, count: number, write: (tasks: Task[]) => string) {
  const file = join(scratchFolder(), name);
  writeFileSync(file, write(tasksOf(count)));
  const preload = `data:text/javascript,${encodeURIComponent(REPORT_USAGE)}`;
  const { stdout, stderr } = spawnSync(
    process.execPath,
    ['--import', preload, BATON, 'import', file, '--json'],
    {
      cwd: scratchRepository(),
      encoding: 'utf8',
    },
  );
  const { created, lost } = JSON.parse(stdout || '{}');
  if (created !== count || lost !== 0) throw new Error(`${name} was not imported whole: ${stderr}`);
  const [, seconds, mebibytes] = /^usage (\S+) (\S+)$/m.exec(stderr) ?? [];
  return { seconds: Number(seconds), mebibytes: Number(mebibytes) };
}

function growth(measure: string, small: number, large: number, unit: string): Figure {
  const ratio = large / small;
  return {
    measure,
    result: `${ratio.toFixed(1)}× (${small.toFixed(1)} to ${large.toFixed(1)} ${unit})`,
    goal: `≤ ${MOST_GROWTH}×`,
    isMet: ratio <= MOST_GROWTH,
  };
}

export const importGrowth: Benchmark = {
  name: 'import',
  async run() {
    return Object.entries(FILES).flatMap(([name, write]) => {
      const [small, large] = [measure(name, SMALL, write), measure(name, LARGE, write)];
      const subject = `Import of ${name}, 100,000 tasks against 10,000`;
      return [
        growth(`${subject}: CPU time`, small.seconds, large.seconds, 's'),
        growth(`${subject}: peak memory`, small.mebibytes, large.mebibytes, 'MiB'),
      ];
    });
  },
};
