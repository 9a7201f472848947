// The fixtures hold what `baton demo --serve` left behind in each release. From schema 24 on, a goal
// was then planned, reviewed, landed and proposed to an emulator of GitHub, to fill the newer tables.
import { cpSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { manualClock, newProject, onEachDatabase } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';

const fixture = (name) => fileURLToPath(new URL(`../fixtures/databases/${name}`, import.meta.url));

/** Before any of their leases or deadlines runs out. */
const clock = manualClock(Date.UTC(2026, 11, 25)).now;

const IN_THE_DEMO = {
  list_incident_reports: 3,
  list_handoffs: 1,
  list_assessments: 1,
  list_rollbacks: 1,
};

const RELEASES = [
  {
    name: '0.1.0',
    totals: { list_tasks: 35, list_plans: 4, list_sessions: 29, list_decisions: 2 },
    status: {
      counts: { complete: 21, in_progress: 3, blocked: 2, queued: 9 },
      evidence: { verified: 19, reported: 2 },
    },
  },
  {
    name: 'schema-24',
    totals: {
      list_tasks: 40,
      list_plans: 6,
      list_sessions: 33,
      list_decisions: 3,
      list_reviews: 1,
      list_runs: 3,
      list_launches: 9,
      list_pull_requests: 1,
    },
    status: {
      counts: { complete: 23, in_review: 1, in_progress: 3, blocked: 2, queued: 11 },
      evidence: { verified: 21, reported: 2 },
    },
    expectMore: expectGoalWhole,
  },
];

async function expectGoalWhole(hub) {
  expect(await hub.call('get_review', { task_id: 'total' })).toMatchObject({
    proof: { new_tests: 'fail_first' },
    verdicts: [{ verdict: 'approve', by: 'agent' }],
    earlier_rounds: [{ verdicts: [{ comments: [{ body: 'An empty list throws' }] }] }],
  });
  expect((await hub.call('list_messages', { task_id: 'total' })).total).toBe(1);
  expect(await hub.call('approve_work', { task_id: 'median' })).toMatchObject({
    status: 'complete',
  });
}

/** The rows of each table in a dump. */
function tablesIn(path: string) {
  const [, ...lines] = gunzipSync(readFileSync(path)).toString().trim().split('\n');
  const tables = {};
  for (const { table, row } of lines.map((line) => JSON.parse(line))) {
    tables[table] = [...(tables[table] ?? []), row];
  }
  return tables;
}

/** A migration may add and drop columns, but what a column that stays held, it must still hold. */
async function expectEveryRow(hub, project, name: string) {
  const path = project.path('.git/again.jsonl.gz');
  await hub.call('create_backup', { path });
  const now = tablesIn(path);
  for (const [table, rows] of Object.entries(tablesIn(fixture(`${name}.jsonl.gz`)))) {
    const columns = Object.keys(rows[0]).filter((column) => column in now[table][0]);
    const shared = (row) => JSON.stringify(columns.map((column) => row[column]));
    const kept = new Set(now[table].map(shared));
    const lost = rows.map(shared).filter((row) => !kept.has(row));
    expect(lost, table).toEqual([]);
  }
}

async function expectWhole(hub, project, { name, totals, status, expectMore }) {
  await expectEveryRow(hub, project, name);
  for (const [operation, total] of Object.entries({ ...IN_THE_DEMO, ...totals })) {
    expect((await hub.call(operation, {})).total, operation).toBe(total);
  }
  expect(await hub.call('get_status', {})).toMatchObject(status);
  expect(await hub.call('get_task', { task_id: 'count' })).toMatchObject({
    claims: [{ attempts: 1 }],
    verification: { state: 'passed' },
  });
  const { results } = await hub.call('search', { query: 'gigabyte' });
  expect(results).toMatchObject([{ kind: 'task', title: 'Measure a gigabyte of text' }]);
  await expectMore?.(hub);

  const queue = queueOf(hub);
  await queue.add('later', { dependencies: ['count'] });
  expect(await queue.take('newcomer', { task_id: 'later' })).toMatchObject({ task_id: 'later' });
  expect(await queue.finish('later')).toMatchObject({ status: 'complete' });
}

describe.for(RELEASES)('$name', (release) => {
  test('a SQLite file opens whole', async () => {
    const project = newProject();
    cpSync(fixture(`${release.name}.db`), project.path('.git/baton/hub.db'));
    await expectWhole(await project.hub({ clock }), project, release);
  });

  onEachDatabase('a backup', (database) => {
    test('is restored whole', async () => {
      const project = newProject({ database });
      const hub = await project.hub({ clock });
      await hub.call('restore_backup', { path: fixture(`${release.name}.jsonl.gz`) });
      await expectWhole(hub, project, release);
    });
  });
});
