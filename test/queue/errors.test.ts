import { expect, test } from 'vitest';
import { newProject } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';
import { refusalsIn } from '../support/refusals.ts';

test('a name that fits no plan, or several plans or tasks, is not guessed at', async () => {
  const project = newProject();
  const { call } = await project.hub();
  const refuses = await refusalsIn(project);
  const first = await call('create_plan', { title: 'Checkout' });
  const second = await call('create_plan', { title: 'Checkout' });
  for (const name of ['shop.csv', 'blog.csv'])
    await call('import_plan', { name, content: `id,title\n7,A task of ${name}\n` });

  const archive = (plan_id) => () => call('archive_plan', { plan_id });
  await refuses(archive('Chekout'), 'PLAN_NOT_FOUND', 'Did you mean "Checkout"?');
  const { message } = await refuses(archive('Checkout'), 'AMBIGUOUS_PLAN', first.plan_id);
  expect(message).toContain(second.plan_id);
  await refuses(
    () => call('update_task_status', { task_id: '7', status: 'cancelled' }),
    'AMBIGUOUS_TASK',
    /"7" could mean TASK-001.*TASK-002/,
  );
});

test('a claim that the task never had completes nothing, and has no diff', async () => {
  const project = newProject();
  const queue = queueOf(await project.hub());
  const refuses = await refusalsIn(project);
  await queue.add('a');
  await queue.take();

  for (const attempt of [
    () => queue.finish('a', { claim_id: 'claim_0' }),
    () => queue.call('get_diff', { task_id: 'a', claim_id: 'claim_0' }),
  ])
    await refuses(attempt, 'CLAIM_NOT_FOUND', 'a has no claim "claim_0"');
});
