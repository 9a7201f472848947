import pg from 'pg';
import { expect, onTestFinished, test, vi } from 'vitest';
import { manualClock, newProject, PASSED, POSTGRES } from '../support/project.ts';

// Statements are counted at PostgreSQL's driver, where each is a round trip and none can pass
// uncounted. SQLite runs the same queries, but each write by itself.

/** Sent on a timer and on opening a connection, whatever the calls are. */
const HOUSEKEEPING = /^(notify|set) /;

test.skipIf(!POSTGRES).for([
  { worker: 'remote', checks: {}, statements: 9, transactions: 2 },
  { worker: 'local', checks: {}, statements: 11, transactions: 2 },
  { worker: 'local', checks: { test: 'true' }, statements: 19, transactions: 3 },
])(
  'a $worker worker with the checks $checks claims and completes in $statements statements',
  async ({ worker, checks, ...expected }) => {
    const project = newProject({ database: POSTGRES, settings: { checks } });
    const hub = await project.hub({ remote: worker === 'remote', clock: manualClock().now });
    const workOn = async (file) => {
      const { task_id } = await hub.call('dequeue_task', { worker_id: 'one' });
      project.write({ [file]: 'new\n' });
      return hub.call('complete_task', { task_id, verification: PASSED });
    };
    await hub.call('start_session', { worker_id: 'another' });
    await hub.call('enqueue_task', { description: 'Opens the session and registers the worker' });
    await hub.call('enqueue_task', { description: 'Is counted' });
    await workOn('first.txt');
    project.commit();
    const driver = vi.spyOn(pg.Client.prototype, 'query');
    onTestFinished(() => driver.mockRestore());

    expect((await workOn('second.txt')).status).toBe('complete');

    const sent = driver.mock.calls
      .map(([query]) => query.text ?? query)
      .filter((text) => !HOUSEKEEPING.test(text));
    const transactions = sent.filter((text) => text.startsWith('begin')).length;
    expect({ statements: sent.length - 2 * transactions, transactions }).toEqual(expected);
  },
);
