import pg from 'pg';
import { expect, onTestFinished, test, vi } from 'vitest';
import { newProject, PASSED, POSTGRES } from '../support/project.ts';

// PostgreSQL keeps the plan that it made for a statement while the tables were nearly empty. A plan
// that scans a table then costs more with every task, though the number of statements stays the same.

const PLAN = {
  tasks: Array.from({ length: 5000 }, (_, index) => ({
    id: `T${index}`,
    description: 'Work',
    after: index % 2 === 1 ? [`T${index - 1}`] : [],
  })),
};

/** The rows that the server reads to import the plan and to work this many of its tasks. */
async function rowsRead(count) {
  const workspace = `rows_read_${count}`;
  const files = { 'plan.json': JSON.stringify(PLAN) };
  const project = newProject({ database: POSTGRES, settings: { workspace }, files });
  expect((await project.cli(['import', 'plan.json'])).code).toBe(0);
  const hub = await project.hub({ remote: true });
  for (let index = 0; index < count; index += 1) {
    const { task_id } = await hub.call('dequeue_task', { worker_id: 'one' });
    await hub.call('complete_task', { task_id, verification: PASSED });
  }
  await hub.close();

  const observer = new pg.Client(POSTGRES);
  await observer.connect();
  onTestFinished(() => observer.end());
  // The server publishes a connection's counts a moment after it closes.
  return vi.waitFor(async () => {
    const { rows } = await observer.query(
      `select sum(seq_tup_read + coalesce(idx_tup_fetch, 0))::int as read,
         sum(n_tup_upd) filter (where relname = 'claims')::int as ended
       from pg_stat_user_tables where schemaname like $1`,
      [`%${workspace}`],
    );
    expect(rows[0].ended).toBeGreaterThanOrEqual(count);
    return rows[0].read;
  }, 30_000);
}

test.skipIf(!POSTGRES)('a task reads a few rows, however many are queued or done', async () => {
  const [few, many] = [await rowsRead(100), await rowsRead(400)];
  expect((many - few) / 300).toBeLessThan(60);
});
