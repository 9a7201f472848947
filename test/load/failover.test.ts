import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { startCluster } from '../support/postgres.ts';
import { newProject, PASSED } from '../support/project.ts';
import { connectOverHttp, newToken, send, startServeCommand } from '../support/server.ts';

const WORKERS = 50;
const TASKS = 5000;
const PATIENCE = { timeout: 1_200_000, interval: 100 };

/** Each call goes to the next server, as behind a balancer, and is repeated until one answers. */
async function connectToAll(urls: string[], token: string, faults: Set<string>) {
  const clients = await Promise.all(urls.map((url) => connectOverHttp(`${url}/mcp`, token)));
  let turn = 0;
  return async (name: string, input: object) => {
    for (;;) {
      turn += 1;
      try {
        return await clients[turn % clients.length].call(name, input);
      } catch (error) {
        const fault = faultOf(error);
        if (!fault) throw error;
        faults.add(fault);
        if (fault === 'database') await sleep(200);
      }
    }
  };
}

function faultOf(error) {
  if (/DATABASE_UNAVAILABLE|OUTCOME_UNKNOWN/.test(`${error.code} ${error.message}`))
    return 'database';
  return /fetch failed|terminated|closed/i.test(error.message) ? 'server' : undefined;
}

async function completionsIn(hub) {
  const completions = [];
  for (let cursor = ''; cursor !== null; ) {
    const page = await hub.call('list_events', { types: ['task.completed'], limit: 1000, cursor });
    completions.push(...page.events.map(({ task_id, data }) => `${task_id} ${data.claim_id}`));
    cursor = page.next_cursor;
  }
  return completions;
}

test('50 MCP clients finish 5,000 tasks while a server is killed and PostgreSQL crashes', {
  timeout: PATIENCE.timeout,
}, async ({ skip }) => {
  const cluster = await startCluster({ durable: true });
  if (!cluster) skip('PostgreSQL is not installed.');
  onTestFinished(() => cluster.destroy());
  // A claim whose answer was lost is held by nobody, and comes back when its lease runs out.
  const project = newProject({ database: cluster.url, settings: { lease_seconds: 20 } });
  const hub = await project.hub();
  const [doomed, survivor] = [await startServeCommand(project), await startServeCommand(project)];
  const faults = new Set();
  const acknowledged = [];

  const work = async (worker_id: string) => {
    const token = await newToken(hub, { name: worker_id });
    const call = await connectToAll([doomed.url, survivor.url], token, faults);
    for (let added = 0; added < TASKS / WORKERS || acknowledged.length < TASKS; added += 1) {
      if (added < TASKS / WORKERS) {
        await call('enqueue_task', { task_id: `${worker_id}-${added}`, description: 'Work' });
      }
      const wait_seconds = added < TASKS / WORKERS ? 0 : 2;
      const { task_id, claim_id } = await call('dequeue_task', { worker_id, wait_seconds });
      if (task_id === null) continue;
      await call('complete_task', { task_id, claim_id, verification: PASSED }).then(
        () => acknowledged.push(`${task_id} ${claim_id}`),
        (error) => expect(error.code, error.message).toBe('CLAIM_LOST'),
      );
    }
  };

  const breakThings = async () => {
    const health = async () => (await send(`${survivor.url}/healthz`, { method: 'GET' })).status;
    await expect.poll(() => acknowledged.length, PATIENCE).toBeGreaterThan(TASKS / 4);
    doomed.child.kill('SIGKILL');
    await expect.poll(() => acknowledged.length, PATIENCE).toBeGreaterThan(TASKS / 2);
    cluster.stop('immediate');
    await expect.poll(() => faults.has('database')).toBe(true);
    expect(await health()).toBe(503);
    cluster.start();
    await expect.poll(health).toBe(200);
  };

  const workers = Array.from({ length: WORKERS }, (_, index) => work(`worker${index}`));
  await Promise.all([...workers, breakThings()]);

  expect(faults).toEqual(new Set(['server', 'database']));
  expect(new Set(acknowledged.map((entry) => entry.split(' ')[0])).size).toBe(TASKS);
  expect((await completionsIn(hub)).sort()).toEqual(acknowledged.sort());
  const { total, counts } = await hub.call('get_status', {});
  expect([total, counts.complete]).toEqual([TASKS, TASKS]);
  expect(survivor.child.exitCode).toBeNull();
});
