import { execFileSync } from 'node:child_process';
import { openHub } from '../src/index.ts';
import { type Benchmark, timed } from './benchmark.ts';
import { BATON, git, scratchRepository } from './scratch.ts';

const WORKERS = 8;
const TASKS = 40;
const TASK_SECONDS = 5;
const GOAL = 1.25;

const AGENT = `sleep ${TASK_SECONDS}; echo done > "$BATON_TASK_ID.txt"`;

/** From the command's start to its exit, with every task checked, merged, checked again and logged. */
export const runner: Benchmark = {
  name: 'runner',
  async run() {
    const root = scratchRepository({ 'baton.yaml': 'checks:\n  test: test -f README.md\n' });
    const hub = await openHub({ root });
    for (let task = 1; task <= TASKS; task += 1) {
      await hub.call('enqueue_task', { description: `Task ${task}` });
    }
    await hub.close();

    const args = [BATON, 'run', '--workers', String(WORKERS), '--exec', AGENT];
    const time = await timed(() => execFileSync(process.execPath, args, { cwd: root }));

    const files = git(root, 'ls-tree', '--name-only', 'baton/integration').split('\n');
    const landed = files.filter((name) => name.endsWith('.txt')).length;
    if (landed !== TASKS) throw new Error(`Only ${landed} of ${TASKS} tasks landed.`);
    const ideal = Math.ceil(TASKS / WORKERS) * TASK_SECONDS;
    const ratio = time / 1000 / ideal;
    return [
      {
        measure: `${WORKERS} workers on ${TASKS} tasks of ${TASK_SECONDS} s, against the ideal ${ideal} s`,
        result: `${ratio.toFixed(2)}× (${(time / 1000).toFixed(1)} s)`,
        goal: `≤ ${GOAL}×`,
        isMet: ratio <= GOAL,
      },
    ];
  },
};
