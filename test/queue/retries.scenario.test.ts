import { expect, test } from 'vitest';
import { manualClock, newProject, onEachDatabase, refusal } from '../support/project.ts';
import { queueOf, remoteQueue } from '../support/queue.ts';

onEachDatabase('attempts, runs and escalation', (database) => {
  test('nine refusals, in three runs, end with a person and the whole history', async () => {
    const project = newProject({ database, settings: { checks: { test: 'exit 3' } } });
    const queue = queueOf(await project.hub());
    await queue.add('A');

    const seen = [];
    for (const worker of ['one', 'two', 'three']) {
      await queue.take(worker);
      for (let attempt = 1; attempt <= 3; attempt += 1) {
        const { details } = await refusal(queue.finish('A'));
        seen.push(`${details.attempts_left} ${details.status}`);
      }
    }

    const run = (last) => ['2 in_progress', '1 in_progress', `0 ${last}`];
    expect(seen).toEqual([...run('queued'), ...run('queued'), ...run('escalated')]);
    expect((await refusal(queue.finish('A'))).code).toBe('CLAIM_LOST');
    const { stdout } = await project.cli(['status']);
    expect(stdout).toContain('A failed 3 runs: Checks failed: test exited with 3.');

    await project.cli(['retry', 'A']);
    expect(await queue.call('get_status', {})).toMatchObject({ decisions_total: 0, ready: 1 });
    expect(await queue.take('one')).toMatchObject({ task_id: 'A', retry_count: 0, attempts: 0 });
  });

  test('handing back costs nothing, and refunds no attempt either', async () => {
    const queue = queueOf(
      await newProject({ database, settings: { checks: { test: 'false' } } }).hub(),
    );
    await queue.add('A');
    await queue.take();
    await refusal(queue.finish('A'));
    await queue.set('A', 'queued');
    expect(await queue.take()).toMatchObject({ retry_count: 0, priority: 'medium', attempts: 1 });
  });

  test('an unrecoverable failure goes straight to a person, and no agent can move the task', async () => {
    const queue = await remoteQueue(newProject({ database }), { role: 'agent' });
    await queue.add('A');
    await queue.take();
    const failure = { error: { message: 'No such API', recoverable: false } };

    expect(await queue.fail('A', failure)).toMatchObject({ status: 'escalated', retry_count: 1 });
    expect(await queue.fail('A', failure)).toMatchObject({ status: 'escalated', retry_count: 1 });
    for (const status of ['queued', 'cancelled', 'blocked']) {
      expect((await refusal(queue.set('A', status))).code).toBe('NEEDS_PERSON');
    }
    expect((await refusal(queue.call('retry_task', { task_id: 'A' }))).code).toBe('FORBIDDEN');
  });

  test('a worker that has not failed the task has the first refusal, but not for ever', async () => {
    const clock = manualClock();
    const queue = await remoteQueue(newProject({ database }), { clock: clock.now });
    await queue.call('register_worker', { worker_id: 'fresh' });
    await queue.add('A');
    await queue.add('B', { priority: 'low' });
    await queue.take('tired');
    await queue.fail('A');

    expect((await queue.take('tired')).task_id).toBe('B');
    expect((await queue.take('tired')).reason).toContain('kept for fresh');
    clock.advance(5000);
    expect((await queue.take('tired')).task_id).toBe('A');
  });

  test('a blocked task keeps its reason, frees its worker, and can be unblocked', async () => {
    const queue = await remoteQueue(newProject({ database }));
    await queue.add('A');
    await queue.take();
    await queue.set('A', 'blocked', { error: { code: 'NO_KEY', message: 'Needs a key' } });

    expect(await queue.get('A')).toMatchObject({
      reason: 'Needs a key',
      error: { code: 'NO_KEY' },
      worker_id: null,
    });
    expect((await queue.take()).task_id).toBeNull();
    await queue.set('A', 'queued');
    expect(await queue.take()).toMatchObject({ task_id: 'A', retry_count: 0 });
  });
});
