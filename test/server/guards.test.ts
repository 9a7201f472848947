import { describe, expect, test } from 'vitest';
import { MINUTE } from '../../src/kernel/clock.ts';
import { manualClock, newProject, refusal } from '../support/project.ts';
import { send, serve } from '../support/server.ts';

describe('Host and Origin', () => {
  test('a foreign one is refused on every route, token or not', async () => {
    const { url, tokens } = await serve(newProject());
    const { port } = new URL(url);
    const foreign = [
      [{ Host: 'shop.example' }, 'HOST_NOT_ALLOWED'],
      [{ Host: `localhost.shop.example:${port}` }, 'HOST_NOT_ALLOWED'],
      [{ Origin: 'https://shop.example' }, 'ORIGIN_NOT_ALLOWED'],
      [{ Origin: 'http://localhost:1' }, 'ORIGIN_NOT_ALLOWED'],
      [{ Origin: 'null' }, 'ORIGIN_NOT_ALLOWED'],
    ];
    for (const path of ['/', '/healthz', '/api/get_status', '/mcp', '/events']) {
      for (const [headers, code] of foreign) {
        const { status, json } = await send(url + path, { token: tokens.admin, headers });
        expect([status, json.error.code], JSON.stringify([path, headers])).toEqual([403, code]);
      }
    }
  });

  test("loopback's names and an allowed one are answered", async () => {
    const { url, tokens } = await serve(newProject(), { allowedHosts: ['https://Baton.example'] });
    const { port } = new URL(url);
    const own = [
      { Host: `localhost:${port}`, Origin: `http://localhost:${port}` },
      { Host: `[::1]:${port}` },
      { Host: 'baton.example', Origin: 'https://baton.example' },
      // A proxy that puts the server's own address in Host.
      { Origin: 'https://baton.example' },
    ];
    for (const headers of own) {
      const answer = await send(`${url}/api/get_status`, { token: tokens.viewer, headers });
      expect(answer.status, JSON.stringify(headers)).toBe(200);
      expect(answer.headers['access-control-allow-origin']).toBeUndefined();
    }
  });

  test('a wildcard is not a name to allow', async () => {
    const { message } = await refusal(serve(newProject(), { allowedHosts: ['*'] }));
    expect(message).toContain('is not a host name');
  });
});

describe('a request', () => {
  test('that is wrong is told why, and changes nothing', async () => {
    const { url, tokens, hub } = await serve(newProject());
    const deep = `{"description": "x", "context": ${'{"a":'.repeat(70)}1${'}'.repeat(70)}}`;
    const cases = [
      [{ body: '{"description": "cut' }, 400, /JSON/],
      [{ body: '"text"' }, 400, /must be a JSON object/],
      [{ body: { description: 'x', priority: 'soon' } }, 400, /^priority/],
      [{ body: { description: 'x', dependancies: [] } }, 400, /Did you mean "dependencies"/],
      [{ body: { description: 'x'.repeat(2 ** 20 + 1) } }, 413, /1 MiB/],
      [{ body: deep }, expect.toBeOneOf([400, 413]), /64/],
      [{ headers: { 'Content-Length': 2 ** 22 + 1 }, body: '{' }, 413, /4 MiB/],
      [{ headers: { Host: 'name@localhost' } }, 400, /malformed.*host/],
      [{ method: 'GET' }, 405, /with POST/],
    ];
    for (const [request, status, message] of cases) {
      const answer = await send(`${url}/api/enqueue_task`, { token: tokens.agent, ...request });
      expect([answer.status, answer.json.error.message]).toEqual([
        status,
        expect.stringMatching(message),
      ]);
    }
    expect((await hub.call('list_tasks', {})).total).toBe(0);
  });

  test('that comes in chunks is served like any other', async () => {
    const { url, tokens, hub } = await serve(newProject());
    const headers = {
      'Transfer-Encoding': 'chunked',
      'Content-Type': 'application/json',
      Accept: 'application/json, text/event-stream',
    };
    const ask = (path, body) => send(url + path, { token: tokens.agent, headers, body });
    const params = { name: 'enqueue_task', arguments: { description: 'Over MCP' } };

    await ask('/api/enqueue_task', { description: 'Over the API' });
    await ask('/mcp', { jsonrpc: '2.0', id: 1, method: 'tools/call', params });

    const { tasks } = await hub.call('list_tasks', {});
    expect(tasks.map(({ title }) => title)).toEqual(['Over the API', 'Over MCP']);
  });

  test.each(['/api/enqueue_task', '/mcp'])(
    'to %s that hides its length is limited too',
    async (path) => {
      const { url, tokens } = await serve(newProject());
      const headers = { 'Transfer-Encoding': 'chunked' };
      const body = ' '.repeat(2 ** 22 + 1);

      const { status, json } = await send(url + path, { token: tokens.agent, headers, body });

      expect([status, json.error.code]).toEqual([413, 'TOO_LARGE']);
    },
  );

  test('may have a byte-order mark, any content type, or no body', async () => {
    const { url, tokens } = await serve(newProject());
    const token = tokens.agent;
    const headers = { 'Content-Type': 'application/x-www-form-urlencoded' };
    const body = '\uFEFF{"description":\r\n"日本語 🎌"}';

    await send(`${url}/api/enqueue_task`, { token, headers, body });

    const { json } = await send(`${url}/api/list_tasks`, { token });
    expect(json.tasks).toMatchObject([{ title: '日本語 🎌' }]);
  });

  test('for what does not exist is pointed to what does', async () => {
    const { url, as } = await serve(newProject());

    const unknown = await refusal(as('agent').call('enque_task'));
    const probe = await send(`${url}/.well-known/oauth-authorization-server`, { method: 'GET' });

    expect([unknown.status, unknown.message]).toEqual([404, expect.stringMatching(/enqueue_task/)]);
    expect([probe.status, probe.json.error.code]).toEqual([404, 'NOT_FOUND']);
    expect((await refusal(as('agent').call('get_task', { task_id: 'no' }))).status).toBe(404);
  });
});

test('each token has its own allowance, which strangers cannot spend', async () => {
  const clock = manualClock();
  const { url, tokens } = await serve(newProject(), { rateLimit: 3, clock: clock.now });
  const ask = (token) => send(`${url}/api/get_caller`, { token });
  const statuses = async (token, count) => {
    const seen = [];
    while (seen.length < count) seen.push((await ask(token)).status);
    return seen;
  };

  expect(await statuses('baton_unknown', 4)).toEqual([401, 401, 401, 429]);
  expect(await statuses(tokens.agent, 4)).toEqual([200, 200, 200, 429]);
  expect(await statuses(tokens.viewer, 1)).toEqual([200]);
  const { headers, json } = await ask(tokens.agent);
  expect(headers['retry-after']).toBe('20');
  expect(json.error.message).toContain('3 requests a minute');

  clock.advance(MINUTE / 3);
  expect(await statuses(tokens.agent, 2)).toEqual([200, 429]);
});
