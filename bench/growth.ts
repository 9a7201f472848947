import type { TaskDraft } from '../src/core/tasks/create.ts';
import { openHub } from '../src/index.ts';
import { type Benchmark, race } from './benchmark.ts';
import { claimAndComplete, plainTasks, repositoryWith, startMcpServer } from './workloads.ts';

const LARGE = 100_000;
const WARM_UP = 20;
const ROUNDS = 75;

/** The waiting tasks are older and more urgent than the ready ones, so all stand in their way. */
function queueWith(waiting: number, reason: Partial<TaskDraft>): TaskDraft[] {
  return [
    { task_id: 'held', description: 'Held throughout', scope: ['src/**'] },
    ...plainTasks(waiting, { priority: 'high', ...reason }),
    ...plainTasks(LARGE - waiting),
  ];
}

const SHAPES: Record<string, () => TaskDraft[]> = {
  'half waiting on a dependency': () => queueWith(LARGE / 2, { dependencies: ['held'] }),
  'all but 100 waiting on a dependency': () => queueWith(LARGE - 100, { dependencies: ['held'] }),
  'half waiting on a scope': () => queueWith(LARGE / 2, { scope: ['src/a.ts'] }),
  'half for other workers': () => queueWith(LARGE / 2, { worker_category: 'planning' }),
};

export const growth: Benchmark = {
  name: 'growth',
  async run() {
    const figures = [];
    for (const [shape, drafts] of Object.entries(SHAPES)) {
      const root = await repositoryWith(drafts());
      const holder = await openHub({ root, remote: true });
      await holder.call('dequeue_task', { worker_id: 'holder', task_id: 'held' });
      await holder.close();

      const small = await startMcpServer(await repositoryWith(plainTasks(100)));
      const large = await startMcpServer(root);
      const contenders = {
        small: () => claimAndComplete(small),
        large: () => claimAndComplete(large),
      };
      await race(WARM_UP, contenders);
      const times = await race(ROUNDS, contenders);
      await Promise.all([small.client.close(), large.client.close()]);

      const ratio = times.large / times.small;
      figures.push({
        measure: `Claim and complete over MCP, 100,000 tasks (${shape}) against 100`,
        result: `${ratio.toFixed(2)}× (${times.large.toFixed(1)} ms, ${times.small.toFixed(1)} ms)`,
        goal: '≤ 1.5×',
        isMet: ratio <= 1.5,
      });
    }
    return figures;
  },
};
