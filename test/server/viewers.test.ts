import { expect, test } from 'vitest';
import { maskSecrets } from '../../src/kernel/secrets.ts';
import { clip } from '../../src/kernel/text.ts';
import { newProject } from '../support/project.ts';
import { followEvents, serve } from '../support/server.ts';

const DATABASE = 'postgres://app:SuperSecretPw123@db.example.test';

test('a viewer gets credentials masked in every reply and event, and an agent does not', async () => {
  const { as, url, tokens } = await serve(newProject());
  const { events } = await followEvents(url, tokens.viewer);
  const description = `Migrate ${DATABASE} tonight`;
  const task_id = 'migrate';
  const context = { db_password: 'SuperSecretPw123' };
  await as('agent').call('enqueue_task', { task_id, description, context });
  await as('agent').call('dequeue_task', { worker_id: 'worker' });
  await as('agent').call('update_task_status', { task_id, status: 'blocked', reason: DATABASE });

  for (const [name, input] of [
    ['get_task', { task_id }],
    ['get_task', { task_id, part: 'description', offset: description.indexOf('app:') }],
    ['get_brief', { task_id }],
    ['search', { query: 'migrate' }],
    ['list_tasks', {}],
    ['list_events', {}],
  ]) {
    expect(JSON.stringify(await as('agent').call(name, input)), name).toContain('SuperSecret');
    expect(JSON.stringify(await as('viewer').call(name, input)), name).not.toContain('SuperSecret');
  }
  await expect.poll(() => JSON.stringify(events)).toContain('[masked]');
  expect(JSON.stringify(events)).not.toContain('SuperSecret');
});

test('a credential is masked wherever its text was shortened', () => {
  for (const text of [
    DATABASE,
    `ghp_SuperSecret${'a1'.repeat(15)}`,
    'Bearer SuperSecret0123456789',
  ]) {
    for (let length = 1; length <= text.length; length += 1) {
      expect(maskSecrets(clip(text, length))).not.toContain('SuperSec');
    }
  }
  expect(maskSecrets('See http://localhost:3000…')).toBe('See http://localhost:3000…');
});
