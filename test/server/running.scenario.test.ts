import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { validate } from '@readme/openapi-parser';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { describe, expect, test } from 'vitest';
import { loadAllOperations } from '../../src/hub.ts';
import { newProject, PASSED, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';
import { scratchFolder } from '../support/repository.ts';
import {
  apiOf,
  connectOverHttp,
  followEvents,
  send,
  serve,
  startServeCommand,
} from '../support/server.ts';

const OPERATIONS = await loadAllOperations();

const get = (url, token?) => send(url, { method: 'GET', token });

describe('baton serve', () => {
  test('prints one line, a link on loopback, and logs JSON with no secret', async () => {
    const project = newProject();
    const { link, url, token, child, finished } = await startServeCommand(project);
    expect(link).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#token=baton_\w+$/);
    expect((await get(`${url}/healthz`)).json).toEqual({ status: 'ok' });
    await queueOf(apiOf(url, token)).add('a');

    const second = await project.cli(['serve', '--port', new URL(url).port]);
    expect(second.code).toBe(1);
    expect(second.stderr).toMatch(/already in use.*Give another --port/s);

    child.kill('SIGTERM');
    const { code, stdout, stderr } = await finished;
    expect([code, stdout]).toEqual([0, `${link}\n`]);
    expect(stderr).not.toContain(token);
    expect(stderr.trim().split('\n').map(JSON.parse)).toMatchObject([
      { level: 'info', msg: 'listening', url },
      { msg: 'call', operation: 'enqueue_task', outcome: 'OK', role: 'admin' },
      { msg: 'stopped' },
    ]);
  });

  test('when killed, fails the MCP calls that it held instead of leaving them to time out', async () => {
    const { url, token, child } = await startServeCommand(newProject());
    const { call } = await connectOverHttp(`${url}/mcp`, token);
    const waiting = refusal(call('dequeue_task', { worker_id: 'w', wait_seconds: 30 }));
    const idle = async () => (await apiOf(url, token).call('get_status')).workers.idle_total;
    await expect.poll(idle).toBe(1);
    child.kill('SIGKILL');
    expect((await waiting).message).toMatch(/fetch failed/);
  });

  test('with --no-link makes no token', async () => {
    const project = newProject();

    const { link, url } = await startServeCommand(project, ['--port', '0', '--no-link']);

    expect(link).toBe(url);
    expect((await (await project.hub()).call('list_tokens', {})).total).toBe(0);
  });
});

test('a server that stops ends waits and streams, and lets a running check finish', async () => {
  const go = join(scratchFolder(), 'go');
  const checks = { test: `until test -e ${go}; do sleep 0.05; done` };
  const project = newProject({ settings: { checks } });
  const { url, tokens, hub, as, close } = await serve(project);
  const agent = queueOf(as('agent'));
  await agent.add('a');
  await agent.take('busy');
  const finishing = agent.finish('a', { commit: project.commit({ 'a.txt': 'a' }) });
  const waiting = agent.take('idle', { wait_seconds: 40 });
  const stream = await followEvents(url, tokens.viewer);
  await expect
    .poll(() => hub.call('get_status', {}))
    .toMatchObject({ counts: { verifying: 1 }, workers: { idle_total: 1 } });

  const closed = close();

  expect((await waiting).task_id).toBeNull();
  await stream.ended;
  expect((await refusal(get(`${url}/healthz`))).code).toBe('ECONNREFUSED');
  writeFileSync(go, '');
  expect(await finishing).toMatchObject({ status: 'complete', evidence: 'verified' });
  await closed;
});

test('a lease lapses while nobody calls', async () => {
  const { url, tokens, as } = await serve(newProject({ settings: { lease_seconds: 1 } }));
  const stream = await followEvents(url, tokens.viewer);
  await queueOf(as('agent')).add('a');
  await queueOf(as('agent')).take();

  await expect.poll(() => stream.events.map(({ type }) => type)).toContain('task.run_failed');
});

test('metrics count tasks, calls and requests', async () => {
  const { url, tokens, as } = await serve(newProject());
  const queue = queueOf(as('agent'));
  await queue.add('a');
  await queue.add('b');
  await queue.take();
  await queue.finish('a');
  await refusal(queue.get('c'));
  await get(`${url}/some/address`);

  const { text, headers } = await get(`${url}/metrics`, tokens.viewer);

  expect(headers['content-type']).toMatch(/^text\/plain; version=0\.0\.4/);
  expect(text.split('\n')).toEqual(
    expect.arrayContaining([
      'baton_database_up 1',
      'baton_tasks{status="queued"} 1',
      'baton_tasks_complete{evidence="reported"} 1',
      'baton_calls_total{operation="enqueue_task",outcome="OK"} 2',
      'baton_calls_total{operation="get_task",outcome="TASK_NOT_FOUND"} 1',
      'baton_http_requests_total{route="/api/:name",status="200"} 4',
    ]),
  );
  expect(text).not.toContain('some/address');
});

test('the OpenAPI document is valid, whole, and true of real calls', async () => {
  const { url, as } = await serve(newProject());
  const { json: document } = await get(`${url}/openapi.json`);

  expect(await validate(structuredClone(document))).toMatchObject({ valid: true });
  const reachable = OPERATIONS.filter(({ localOnly }) => !localOnly);
  expect(Object.keys(document.paths)).toEqual(
    expect.arrayContaining(reachable.map(({ name }) => `/api/${name}`)),
  );

  const ajv = new Ajv2020({ strict: false }).addSchema(document, 'api');
  const problemsOf = (schema, value) =>
    ajv.validate(`api#/components/schemas/${schema}`, value) ? null : ajv.errorsText();
  const calls = {
    enqueue_task: { task_id: 'a', description: 'Do a' },
    dequeue_task: { worker_id: 'w' },
    complete_task: { task_id: 'a', verification: PASSED },
    get_task: { task_id: 'a' },
    get_status: {},
  };
  for (const [name, input] of Object.entries(calls)) {
    expect(problemsOf(`${name}_input`, input), name).toBeNull();
    expect(problemsOf(`${name}_output`, await as('agent').call(name, input)), name).toBeNull();
  }
  expect(problemsOf('enqueue_task_input', {})).toContain('description');
});
