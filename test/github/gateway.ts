import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { problemsOf } from './openapi.ts';

/**
 * The server that Baton is pointed at. It holds every request to GitHub's OpenAPI description, answers
 * conditional ones, and fails on demand. `answer` gives the reply as `{status, headers, data}`.
 */
export async function startGateway(answer) {
  const requests = [];
  const problems = [];
  const faults = [];
  const server = createServer(async (incoming, outgoing) => {
    const url = new URL(incoming.url, address);
    const content = await text(incoming);
    const { method, headers } = incoming;
    const body = content ? JSON.parse(content) : undefined;
    const request = { line: `${method} ${url.pathname}`, method, url, headers, body, status: 0 };
    requests.push(request);
    problems.push(...problemsOf(method, url, body));

    const fault = faults.find(({ pattern, times }) => times > 0 && pattern.test(request.line));
    if (fault) fault.times -= 1;
    await fault?.before?.();
    const reply = fault?.status ? fault : await answer(request);
    if (fault?.isLost) return void outgoing.destroy();

    const isText = typeof reply.data === 'string';
    const payload = isText ? reply.data : JSON.stringify(reply.data ?? {});
    const etag = `"${createHash('sha1').update(payload).digest('hex')}"`;
    const isSame = reply.status === 200 && headers['if-none-match'] === etag;
    request.status = isSame ? 304 : reply.status;
    const type = isText ? 'text/plain' : 'application/json';
    outgoing.writeHead(request.status, { 'content-type': type, etag, ...reply.headers });
    outgoing.end(isSame ? undefined : payload);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  const address = `http://127.0.0.1:${port}`;
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
    expect(problems).toEqual([]);
  });
  return {
    url: address,
    requests,
    sent: (pattern: RegExp) => requests.filter(({ line }) => pattern.test(line)),
    /** The next such requests get `status`, or take effect and lose their reply (`isLost`). */
    fail(pattern: RegExp, fault) {
      const entry = { pattern, times: 1, ...fault };
      faults.push(entry);
      return () => Object.assign(entry, { times: 0 });
    },
  };
}
