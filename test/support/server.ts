import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect, onTestFinished } from 'vitest';
import { startServer } from '../../src/frontends/http/server.ts';
import { callTool } from './processes.ts';

/** A server in this process, with a token of each role. `log` collects what it logs. */
export async function serve(project, options = {}) {
  const log = [];
  const server = await startServer({
    root: project.root,
    database: project.database,
    port: 0,
    logTo: { write: (line) => log.push(JSON.parse(line)) },
    ...options,
  });
  onTestFinished(() => server.close());
  const hub = await project.hub({ remote: true, clock: options.clock });
  const tokens = {};
  for (const role of ['viewer', 'agent', 'admin']) tokens[role] = await newToken(hub, { role });
  return { ...server, hub, log, tokens, as: (role) => apiOf(server.url, tokens[role]) };
}

export async function newToken(hub, fields = {}) {
  return (await hub.call('create_token', fields)).token;
}

/** `baton serve` as a process, once it has printed its address. */
export async function startServeCommand(project, args = ['--port', '0']) {
  const running = project.startCli(['serve', ...args]);
  await expect.poll(() => running.output.stdout, { timeout: 60_000 }).toContain('\n');
  const link = running.output.stdout.trim();
  return { ...running, link, url: new URL(link).origin, token: link.split('#token=')[1] };
}

export const bearer = (token?: string) => (token ? { Authorization: `Bearer ${token}` } : {});

/** One request. Unlike `fetch`, it sends whatever Host it is given. */
export function send(url: string, { method = 'POST', token, headers = {}, body } = {}) {
  return new Promise((resolve, reject) => {
    const options = { method, headers: { ...bearer(token), ...headers }, agent: false };
    const sent = request(url, options, async (response) => {
      const content = await text(response);
      const isJson = response.headers['content-type']?.includes('json');
      const { statusCode: status, headers } = response;
      resolve({ status, headers, text: content, json: isJson ? JSON.parse(content) : undefined });
    });
    const isRaw = typeof body === 'string' || body instanceof Uint8Array;
    sent.on('error', reject).end(isRaw ? body : JSON.stringify(body));
  });
}

/** The JSON API with one token. A refusal is thrown as `{status, code, message}`. */
export function apiOf(url: string, token: string, headers = {}) {
  return {
    async call(name: string, body = {}) {
      const { status, json } = await send(`${url}/api/${name}`, { token, headers, body });
      if (status === 200) return json;
      throw Object.assign(new Error(json.error.message), json.error, { status });
    },
  };
}

/** The official MCP client over Streamable HTTP. */
export async function connectOverHttp(url: string, token: string, clientOptions = {}) {
  const client = new Client({ name: 'test', version: '1.0.0' }, clientOptions);
  const requestInit = { headers: bearer(token) };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  onTestFinished(() => client.close());
  return { client, call: (name: string, input = {}) => callTool(client, name, input) };
}

/** Follows `/events`. `events` grows as they arrive, and `ended` resolves when the stream does. */
export async function followEvents(url: string, token: string, headers = {}) {
  const leaving = new AbortController();
  onTestFinished(() => leaving.abort());
  const response = await fetch(`${url}/events`, {
    headers: { ...bearer(token), ...headers },
    signal: leaving.signal,
  });
  expect(response.headers.get('Content-Type')).toBe('text/event-stream');
  const events = [];
  const read = async () => {
    let pending = '';
    for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
      const messages = (pending + chunk).split('\n\n');
      pending = messages.pop();
      for (const message of messages) {
        const [, id, data] = /^id: (\d+)\ndata: ([^\n]*)$/.exec(message) ?? [];
        if (data) events.push({ id, ...JSON.parse(data) });
      }
    }
  };
  return { events, ended: read().catch(() => {}), leave: () => leaving.abort() };
}
