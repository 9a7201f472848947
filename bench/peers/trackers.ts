import { join } from 'node:path';
import { type Figure, median, race, timed } from '../benchmark.ts';
import { scratchRepository } from '../scratch.ts';
import { claimAndComplete, plainTasks, repositoryWith, startMcpServer } from '../workloads.ts';

const WARM_UP = 5;
const ROUNDS = 25;
/** Backlog.md takes many seconds a round at the larger size. */
const FEW_ROUNDS = 3;

const GOALS = new Map([
  [1000, 3],
  [10_000, 15],
]);

const numbersUpTo = (count: number) => Array.from({ length: count }, (_, index) => index + 1);

/** A peer is told which task to take, which spares it the choice that Baton makes. */
async function taskMaster(installed: string, count: number) {
  const tasks = numbersUpTo(count).map((id) => ({
    id,
    title: `Task ${id}`,
    description: `Task ${id}`,
    status: 'pending',
    priority: 'medium',
    dependencies: [],
    subtasks: [],
  }));
  const projectRoot = scratchRepository({
    '.taskmaster/tasks/tasks.json': JSON.stringify({ master: { tasks, metadata: {} } }, null, 2),
    '.taskmaster/config.json': JSON.stringify({ global: { anonymousTelemetry: false } }),
  });
  const program = join(installed, 'node_modules/.bin/task-master-mcp');
  const server = await startMcpServer(projectRoot, [process.execPath, program]);
  let id = 0;
  const work = async () => {
    id += 1;
    for (const status of ['in-progress', 'done']) {
      await server.call('set_task_status', { id: String(id), status, projectRoot });
    }
  };
  return { server, work };
}

async function backlog(installed: string, count: number) {
  const files = numbersUpTo(count).map((id) => [
    `backlog/tasks/task-${id} - Task-${id}.md`,
    `---\nid: TASK-${id}\ntitle: Task ${id}\nstatus: To Do\nassignee: []\n` +
      `created_date: '2026-01-01'\nlabels: []\ndependencies: []\n---\n\n## Description\n\nTask ${id}\n`,
  ]);
  const root = scratchRepository({
    ...Object.fromEntries(files),
    'backlog/config.yml':
      'project_name: "Bench"\ndefault_status: "To Do"\nstatuses: ["To Do", "In Progress", "Done"]\n' +
      'remote_operations: false\nauto_commit: false\n',
  });
  const program = join(installed, 'node_modules/.bin/backlog');
  const server = await startMcpServer(root, [process.execPath, program, 'mcp', 'start']);
  let id = 0;
  const work = async () => {
    id += 1;
    for (const status of ['In Progress', 'Done']) {
      await server.call('task_edit', { id: `TASK-${id}`, status });
    }
  };
  return { server, work };
}

export async function compareTrackers(installed: string): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const [count, goal] of GOALS) {
    const baton = await startMcpServer(await repositoryWith(plainTasks(count)));
    const master = await taskMaster(installed, count);
    const contenders = { baton: () => claimAndComplete(baton), master: master.work };
    await race(WARM_UP, contenders);
    const times = await race(ROUNDS, contenders);
    await Promise.all([baton.client.close(), master.server.client.close()]);

    const { server, work } = await backlog(installed, count);
    const samples: number[] = [];
    while (samples.length < FEW_ROUNDS) samples.push(await timed(work));
    await server.client.close();

    const against = (peer: string, time: number) => ({
      measure: `Claim and complete over MCP at ${count.toLocaleString('en')} tasks, against ${peer}`,
      result: `${(time / times.baton).toFixed(1)}× faster (${times.baton.toFixed(1)} ms, ${time.toFixed(0)} ms)`,
    });
    figures.push(
      {
        ...against('Task Master 0.43.1', times.master),
        goal: `≥ ${goal}×`,
        isMet: times.master / times.baton >= goal,
      },
      { ...against('Backlog.md 1.52.0', median(samples)), goal: '' },
    );
  }
  return figures;
}
