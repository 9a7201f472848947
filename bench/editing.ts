import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createTasks } from '../src/core/tasks/create.ts';
import { type Benchmark, race } from './benchmark.ts';
import { manyFiles, settleIndex } from './large-repository.ts';
import { git, scratchRepository } from './scratch.ts';
import { claimAndComplete, plainTasks, seed, startMcpServer } from './workloads.ts';

const FILES = 50_000;
const ROUNDS = 11;
const GOAL = 4;

/** An agent's task over MCP with no checks: it edits one file and adds another. */
export const editing: Benchmark = {
  name: 'editing',
  onRequest: true,
  async run() {
    const files = manyFiles(FILES);
    const paths = Object.keys(files);
    const root = scratchRepository(files);
    await seed(root, (tx) => createTasks(tx, plainTasks(ROUNDS + 1)));
    await settleIndex(root);
    const server = await startMcpServer(root);
    let tasks = 0;
    const task = () =>
      claimAndComplete(server, () => {
        tasks += 1;
        appendFileSync(join(root, paths[tasks * 1000] ?? ''), '// Edited\n');
        writeFileSync(join(root, `new-${tasks}.js`), 'export {};\n');
      });
    await task();
    const times = await race(ROUNDS, { status: () => git(root, 'status'), task });
    await server.client.close();

    const saved = git(root, 'for-each-ref', 'refs/baton/work').split('\n').length;
    if (saved !== tasks) throw new Error(`Only ${saved} of ${tasks} tasks had their work saved.`);
    const ratio = times.task / times.status;
    return [
      {
        measure: `Claim, edit and complete among ${FILES.toLocaleString('en')} files, against one \`git status\``,
        result: `${ratio.toFixed(1)}× (${times.task.toFixed(0)} ms, ${times.status.toFixed(0)} ms)`,
        goal: `≤ ${GOAL}×`,
        isMet: ratio <= GOAL,
      },
    ];
  },
};
