// The fixtures hold what `baton demo --serve` left behind in each release.
import { cpSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { manualClock, newProject, onEachDatabase } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';

const fixture = (name) => fileURLToPath(new URL(`../fixtures/databases/${name}`, import.meta.url));

/** Before any of their leases or deadlines runs out. */
const clock = manualClock(Date.UTC(2026, 11, 25)).now;

const TOTALS = {
  list_tasks: 35,
  list_plans: 4,
  list_sessions: 29,
  list_incident_reports: 3,
  list_handoffs: 1,
  list_assessments: 1,
  list_rollbacks: 1,
  list_decisions: 2,
};

async function expectWhole(hub) {
  for (const [operation, total] of Object.entries(TOTALS)) {
    expect((await hub.call(operation, {})).total, operation).toBe(total);
  }
  expect(await hub.call('get_status', {})).toMatchObject({
    counts: { complete: 21, in_progress: 3, blocked: 2, queued: 9 },
    evidence: { verified: 19, reported: 2 },
  });
  expect(await hub.call('get_task', { task_id: 'count' })).toMatchObject({
    claims: [{ attempts: 1 }],
    verification: { state: 'passed' },
  });
  const { results } = await hub.call('search', { query: 'gigabyte' });
  expect(results).toMatchObject([{ kind: 'task', title: 'Measure a gigabyte of text' }]);

  const queue = queueOf(hub);
  await queue.add('later', { dependencies: ['count'] });
  expect(await queue.take('newcomer', { task_id: 'later' })).toMatchObject({ task_id: 'later' });
  expect(await queue.finish('later')).toMatchObject({ status: 'complete' });
}

test('a SQLite file of release 0.1.0 opens whole', async () => {
  const project = newProject();
  cpSync(fixture('0.1.0.db'), project.path('.git/baton/hub.db'));
  await expectWhole(await project.hub({ clock }));
});

onEachDatabase('a backup of release 0.1.0', (database) => {
  test('is restored whole', async () => {
    const hub = await newProject({ database }).hub({ clock });
    await hub.call('restore_backup', { path: fixture('0.1.0.jsonl.gz') });
    await expectWhole(hub);
  });
});
