import { expect, test } from 'vitest';
import { manualClock, newProject } from '../support/project.ts';
import { remoteQueue } from '../support/queue.ts';

test('the lanes, the timeline, the digest and the trends tell one story', async () => {
  const queue = await remoteQueue(newProject(), { clock: manualClock().now });
  await queue.add('a');
  await queue.add('b');
  await queue.add('c', { dependencies: ['b'] });
  await queue.take('first');
  await queue.finish('a');
  await queue.take('second');

  for (const [lane, ids] of Object.entries({
    done: ['a'],
    running: ['b'],
    waiting: ['c'],
    ready: [],
  })) {
    const { tasks } = await queue.call('get_lane', { lane });
    expect(
      tasks.map(({ task_id }) => task_id),
      lane,
    ).toEqual(ids);
  }
  const { claims } = await queue.call('get_timeline', {});
  expect(claims.map(({ task_id, worker_id }) => `${task_id} ${worker_id}`).sort()).toEqual([
    'a first',
    'b second',
  ]);
  expect((await queue.call('get_digest', {})).counts).toEqual({ 'task.completed': 1 });
  expect((await queue.call('get_trends', { days: 1 })).days).toEqual([
    { day: '2030-01-01', verified: 0, reported: 1, none: 0, first_try: 1 },
  ]);
});
