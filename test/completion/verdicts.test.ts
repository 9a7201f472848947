import { expect, test } from 'vitest';
import { newProject } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';

test('a validation task that finds fault asks a person, and what waits for it goes on waiting', async () => {
  const queue = queueOf(await newProject({ settings: { checks: { test: 'true' } } }).hub());
  await queue.add('review', { type: 'validation' });
  await queue.add('ship', { dependencies: ['review'] });
  expect((await queue.take()).brief).toContain('verification.all_passed');

  const verdict = { verification: { all_passed: false }, notes: 'Do not ship: totals are wrong' };
  expect((await queue.finish('review', verdict)).status).toBe('escalated');

  expect((await queue.take()).task_id).toBeNull();
  expect((await queue.call('list_decisions', {})).decisions).toMatchObject([
    { level: 'L2', summary: 'review found fault: Do not ship: totals are wrong' },
  ]);
  expect((await queue.call('get_stats', {})).totals.first_tries).toBe(0);
});

test('a verdict counts also from one who never took the task, and though the checks pass', async () => {
  const project = newProject({ settings: { checks: { test: 'true' } } });
  const queue = queueOf(await project.hub());
  await queue.add('review', { type: 'validation' });
  project.write({ 'findings.md': 'Totals are wrong' });

  const verdict = { task_id: 'review', verification: { all_passed: false } };
  expect((await queue.call('mark_done', verdict)).status).toBe('escalated');
});
