import { expect, test } from 'vitest';
import { newProject } from '../support/project.ts';
import { send, serve } from '../support/server.ts';

test("a cancelled dequeue stops waiting and claims nothing, and another caller's goes on", async () => {
  const { url, tokens, hub } = await serve(newProject());
  const post = (worker: string, message: object) =>
    send(`${url}/mcp`, {
      token: tokens.agent,
      headers: {
        Accept: 'application/json, text/event-stream',
        'Content-Type': 'application/json',
        'Baton-Worker': worker,
      },
      body: { jsonrpc: '2.0', ...message },
    });
  const [cancelled, patient] = ['cancelled', 'patient'].map((worker_id) =>
    post(worker_id, {
      id: 7,
      method: 'tools/call',
      params: { name: 'dequeue_task', arguments: { worker_id, wait_seconds: 45 } },
    }),
  );
  // A worker is put on record once it has found nothing to claim.
  const registered = async () => {
    const { events } = await hub.call('list_events', {});
    return events.filter(({ type }) => type === 'worker.registered');
  };
  await expect.poll(registered).toHaveLength(2);

  await post('cancelled', { method: 'notifications/cancelled', params: { requestId: 7 } });
  await hub.call('enqueue_task', { task_id: 'first', description: 'One' });
  await hub.call('enqueue_task', { task_id: 'second', description: 'Two' });

  expect((await cancelled).text).toContain('\\"task_id\\":null');
  expect((await patient).text).toContain('\\"task_id\\":\\"first\\"');
});
