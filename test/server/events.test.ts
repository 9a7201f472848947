import { expect, test } from 'vitest';
import { newProject, onEachDatabase } from '../support/project.ts';
import { drain, queueOf } from '../support/queue.ts';
import { followEvents, send, serve } from '../support/server.ts';

const created = ({ events }) =>
  events.filter(({ type }) => type === 'task.created').map(({ task_id }) => task_id);

onEachDatabase('the event stream', (database) => {
  test('starts from now, and resumes on another server where it left off', async () => {
    const project = newProject({ database });
    const [first, second] = [await serve(project), await serve(project)];
    const { viewer } = first.tokens;
    const queue = queueOf(first.hub);
    await queue.add('before');

    const stream = await followEvents(first.url, viewer);
    await queue.add('seen');
    await expect.poll(() => created(stream)).toEqual(['seen']);
    await first.close();
    await stream.ended;
    await queue.add('missed');

    const lastSeen = { 'Last-Event-ID': stream.events.at(-1).id };
    const resumed = await followEvents(second.url, viewer, lastSeen);
    await queue.add('later');
    await expect.poll(() => created(resumed)).toEqual(['missed', 'later']);
  });

  test('gives each event once and in order while several workers write', async () => {
    const project = newProject({ database });
    const { url, tokens, hub, as } = await serve(project);
    const stream = await followEvents(url, tokens.viewer, { 'Last-Event-ID': '0' });
    const tasks = Array.from({ length: 520 }, (_, id) => ({
      id: `t${id}`,
      title: `Task ${id}`,
      after: id > 40 ? ['t40'] : [],
    }));
    await hub.call('import_plan', { content: JSON.stringify({ title: 'Many', tasks }) });
    await hub.call('update_task_status', { task_id: 't40', status: 'blocked', reason: 'Enough' });

    await Promise.all(['a', 'b', 'c', 'd'].map((name) => drain(queueOf(as('agent')), name)));

    const logged = [];
    for (let after = 0; after !== undefined; ) {
      const { events } = await hub.call('list_events', { after, limit: 1000 });
      logged.push(...events.map(({ event_id }) => event_id));
      after = events.at(-1)?.event_id;
    }
    expect(logged.length).toBeGreaterThan(600);
    await expect.poll(() => stream.events.map(({ event_id }) => event_id)).toEqual(logged);
  });

  test('ends when its token is revoked, and tells nothing more', async () => {
    const { url, tokens, hub } = await serve(newProject({ database }));
    const stream = await followEvents(url, tokens.viewer);

    await hub.call('revoke_token', { token: tokens.viewer });
    await queueOf(hub).add('secret');

    await stream.ended;
    expect(stream.events).toEqual([]);
  });
});

test('text that looks like an event stays inside its own', async () => {
  const { url, tokens, hub } = await serve(newProject());
  const queue = queueOf(hub);
  await queue.add('a');
  const stream = await followEvents(url, tokens.viewer);
  const message = 'one\n\nid: 99\ndata: {}\r\n\r\ntwo';

  await queue.call('log_progress', { task_id: 'a', message });

  await expect.poll(() => stream.events).toMatchObject([{ data: { message } }]);
});

test('a position that is no event id is refused', async () => {
  const { url, tokens } = await serve(newProject());

  const answer = await send(`${url}/events?after=latest`, { method: 'GET', token: tokens.viewer });

  expect([answer.status, answer.json.error.field]).toEqual([400, 'Last-Event-ID']);
});
