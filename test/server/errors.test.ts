import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { newProject } from '../support/project.ts';
import { refusalsIn } from '../support/refusals.ts';
import { bearer, newToken, send, serve } from '../support/server.ts';

test('each wrong request has a code of its own', async () => {
  const project = newProject();
  const { url, tokens, as } = await serve(project, { rateLimit: 3, clock: () => 0 });
  const refuses = await refusalsIn(project);
  const body = { description: 'Do it' };
  const ask = (options) => async () => {
    const answer = await send(`${url}/api/enqueue_task`, { token: tokens.agent, ...options });
    if (answer.status !== 200) throw answer.json.error;
  };

  await refuses(
    ask({ body, headers: { Host: 'name@localhost' } }),
    'BAD_REQUEST',
    /malformed.*host/,
  );
  await refuses(ask({ method: 'GET' }), 'METHOD_NOT_ALLOWED', 'enqueue_task with POST');
  await refuses(
    () => as('agent').call('enqueue_tsak', body),
    'UNKNOWN_OPERATION',
    'Did you mean "enqueue_task"?',
  );
  await as('agent').call('get_caller');
  await refuses(ask({ body }), 'RATE_LIMITED', /3 requests a minute\. Try again in 20s/);
  const { port } = new URL(url);
  await refuses(
    () => serve(project, { port: Number(port) }),
    'CANNOT_LISTEN',
    new RegExp(`in use.*${port}.*--port`),
  );
});

test('a call that is still arriving when the server stops is told to repeat itself', async () => {
  const project = newProject();
  const { url, tokens, close } = await serve(project);
  const refuses = await refusalsIn(project);
  const headers = { ...bearer(tokens.agent), Expect: '100-continue' };
  const sent = request(`${url}/api/enqueue_task`, { method: 'POST', headers, agent: false });
  await once(sent, 'continue');

  const closed = close();
  const finish = async () => {
    const [response] = await once(sent.end('{"description": "Do it"}'), 'response');
    if (response.statusCode !== 200) throw (await json(response)).error;
  };
  await refuses(finish, 'SHUTTING_DOWN', 'Repeat the call');
  await closed;
});

test('no token is revoked by a name that fits none, or several', async () => {
  const project = newProject();
  const hub = await project.hub();
  const refuses = await refusalsIn(project);
  await newToken(hub, { name: 'laptop' });
  await newToken(hub, { name: 'laptop' });
  const before = await hub.call('list_tokens', {});
  const revoke = (token) => () => hub.call('revoke_token', { token });

  await refuses(revoke('laptop'), 'AMBIGUOUS_TOKEN', 'are all named "laptop". Give one id.');
  await refuses(revoke('latpop'), 'TOKEN_NOT_FOUND', 'Did you mean "laptop"?');
  expect(await hub.call('list_tokens', {})).toEqual(before);
});
