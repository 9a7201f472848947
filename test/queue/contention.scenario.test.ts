import { expect, test } from 'vitest';
import { newProject, onEachDatabase } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';

const times = (count, make) =>
  Promise.all(Array.from({ length: count }, (_, index) => make(index)));

onEachDatabase('eight processes at once', (database) => {
  test('create one database, and one of them wins each ready task', async () => {
    const project = newProject({ database });
    const workers = (await times(8, () => project.mcp())).map(queueOf);
    const firstCalls = await Promise.all(workers.map((worker) => worker.add('first')));
    expect(firstCalls.filter(({ created }) => created)).toHaveLength(1);
    await workers[0].set('first', 'cancelled');

    for (let round = 0; round < 100; round += 1) {
      await workers[round % 8].add(`T${round}`);
      const name = (index) => (round < 50 ? `worker-${index}` : 'shared-name');
      const replies = await Promise.all(workers.map((worker, index) => worker.take(name(index))));
      const winners = workers.filter((_worker, index) => replies[index].task_id !== null);
      expect(winners).toHaveLength(1);
      await winners[0].finish(`T${round}`);
    }
  });
});
