import type { HttpBindings } from '@hono/node-server';
import { type Context, Hono, type MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { compress } from 'hono/compress';
import { routePath } from 'hono/route';
import { streamSSE } from 'hono/streaming';
import type { Logger } from 'pino';
import type { Operation } from '../../engine/operation.ts';
import { reportHealth } from '../../extensions/rollbacks/api.ts';
import { loadAllOperations, loadOperation, OPERATION_NAMES } from '../../hub.ts';
import { SECOND, within } from '../../kernel/clock.ts';
import { decodeText } from '../../kernel/decode.ts';
import { parseJson } from '../../kernel/documents.ts';
import { invalid, messageOf, missing, toBatonError } from '../../kernel/errors.ts';
import { formatBytes, LIMITS } from '../../kernel/limits.ts';
import { clip, didYouMean } from '../../kernel/text.ts';
import type { TokenRow } from '../../store/schema/access.ts';
import type { Store } from '../../store/store.ts';
import { MCP_CALLER } from '../mcp/server.ts';
import { takeAlerts } from './alertmanager.ts';
import { authenticate } from './authentication.ts';
import type { RemoteCaller, RemoteCallers } from './callers.ts';
import { Cancellations } from './cancellations.ts';
import type { EventHead } from './event-head.ts';
import { startingPoint, streamEvents } from './event-stream.ts';
import { serveMcp } from './mcp.ts';
import type { Metrics } from './metrics.ts';
import { describeApi } from './openapi.ts';
import { CONTENT_SECURITY_POLICY, pageServer } from './page.ts';
import type { RateLimiter } from './rate-limit.ts';
import { refusalResponse, shuttingDown } from './refusals.ts';

export interface Services {
  store: Store;
  callers: RemoteCallers;
  head: EventHead;
  limiter: RateLimiter;
  metrics: Metrics;
  log: Logger;
  checkHost(host?: string, origin?: string): void;
}

type Env = { Bindings: HttpBindings; Variables: { token: TokenRow } };

const HEALTH_TIMEOUT = 3 * SECOND;

const SAFETY_HEADERS = Object.entries({
  'Content-Security-Policy': CONTENT_SECURITY_POLICY,
  'X-Content-Type-Options': 'nosniff',
  'Referrer-Policy': 'no-referrer',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Cache-Control': 'no-store',
});

const limitSize = bodyLimit({
  maxSize: LIMITS.requestBytes,
  onError() {
    const limit = LIMITS.requestBytes;
    throw invalid('TOO_LARGE', `The request is over the limit of ${formatBytes(limit)}.`, {
      limit,
    });
  },
});

const limitBody: MiddlewareHandler<Env> = (c, next) => {
  // Hono copies a request that comes in chunks, and only the platform's own `Request` can be copied,
  // not the light one that its Node adapter gives.
  if (c.req.header('Transfer-Encoding') && c.req.raw.body) {
    const { url, method, headers, body, signal } = c.req.raw;
    c.req.raw = new Request(url, { method, headers, body, signal, duplex: 'half' });
  }
  return limitSize(c, next);
};

/** Every route of the server. Those that give or take data have `withToken`. */
export function createApp(services: Services): Hono<Env> {
  const { store, callers, head, metrics } = services;
  const withToken = requireToken(services);
  const servePage = pageServer();
  const app = new Hono<Env>();
  app.use(guardRequest(services));

  app.get('/healthz', async (c) => {
    const answered = store.db.selectFrom('schema_version').selectAll().execute();
    const isUp = (await within(HEALTH_TIMEOUT, answered).catch(() => undefined)) !== undefined;
    return isUp ? c.json({ status: 'ok' }) : c.json({ status: 'database_unavailable' }, 503);
  });
  app.get('/metrics', withToken, () => metrics.scrape());

  let api: object | undefined;
  app.get('/openapi.json', async (c) => {
    api ??= describeApi(await loadAllOperations());
    return c.json(api);
  });

  app.all('/api/:name', withToken, limitBody, async (c) => {
    const operation = await findOperation(c.req.param('name'));
    if (c.req.method !== 'POST') {
      throw invalid('METHOD_NOT_ALLOWED', `Call ${operation.name} with POST and a JSON object.`);
    }
    const options = { signal: c.req.raw.signal };
    return c.json(await callers.dispatch(callerOf(c), operation, await readJson(c), options));
  });

  const mcpServices = { ...services, cancellations: new Cancellations() };
  app.all('/mcp', withToken, limitBody, (c) => serveMcp(c.req.raw, callerOf(c), mcpServices));

  app.post('/hooks/alertmanager', withToken, limitBody, async (c) => {
    const report = (input: object) => callers.dispatch(callerOf(c), reportHealth, input);
    return c.json(await takeAlerts(await readJson(c), report));
  });

  app.get('/events', withToken, async (c) => {
    const after = await startingPoint(head, c.req.header('Last-Event-ID') ?? c.req.query('after'));
    const reauthenticate = () => authenticate(store, c.req.header('Authorization'));
    c.header('X-Accel-Buffering', 'no');
    return streamSSE(c, async (stream) => {
      metrics.streams.inc();
      await streamEvents(stream, {
        store,
        head,
        after,
        reauthenticate,
        stopping: callers.stopping,
      });
      metrics.streams.dec();
    });
  });

  app.get('/assets/*', compress(), (c) => servePage(c.req.path));
  app.get('*', (c) => (isForPage(c) ? servePage(c.req.path) : c.notFound()));
  app.notFound(() => {
    const routes = 'Operations are at POST /api/NAME, and MCP is at /mcp.';
    return refusalResponse(missing('NOT_FOUND', `There is nothing at this address. ${routes}`));
  });
  app.onError((error) => refusalResponse(error));
  return app;
}

/** What every request passes through, whatever its route. */
function guardRequest({ checkHost, callers, metrics, log }: Services): MiddlewareHandler<Env> {
  return async (c, next) => {
    const { incoming, outgoing } = c.env;
    const started = performance.now();
    for (const [name, value] of SAFETY_HEADERS) outgoing.setHeader(name, value);
    try {
      checkHost(incoming.headers.host, incoming.headers.origin);
      if (callers.stopping.aborted) throw shuttingDown();
      await next();
    } catch (error) {
      c.error = toBatonError(error);
      c.res = refusalResponse(error);
    }
    if (callers.stopping.aborted) outgoing.setHeader('Connection', 'close');

    const { status } = c.res;
    metrics.requests.inc({ route: routePath(c), status });
    const facts = {
      method: c.req.method,
      path: clip(c.req.path, 200),
      status,
      code: c.error && toBatonError(c.error).code,
      cause: c.error?.cause && messageOf(c.error.cause),
      token_id: c.get('token')?.id,
      address: incoming.socket.remoteAddress,
      duration_ms: Math.round(performance.now() - started),
    };
    const isTurnedAway = [401, 403, 413, 429].includes(status) || status >= 500;
    log[isTurnedAway ? 'warn' : 'debug'](facts, 'request');
  };
}

function requireToken({ store, limiter }: Services): MiddlewareHandler<Env> {
  return async (c, next) => {
    const token = await authenticate(store, c.req.header('Authorization')).catch((error) => {
      // Strangers are counted by address, and so cannot use up the allowance of a token.
      limiter.spend(c.env.incoming.socket.remoteAddress ?? 'unknown');
      throw error;
    });
    c.set('token', token);
    limiter.spend(token.id);
    await next();
  };
}

/** An MCP client that probes for OAuth metadata must hear "no", and not be handed the page. */
function isForPage(c: Context<Env>): boolean {
  return c.req.path === '/' || (c.req.header('Accept') ?? '').includes('text/html');
}

function callerOf(c: Context<Env>): RemoteCaller {
  const { id, role, name } = c.get('token');
  const workerId = c.req.header('Baton-Worker') || undefined;
  // Proxies, like MCP clients, give up on a request after a minute.
  return { role, actor: name, tokenId: id, workerId, maxWaitMs: MCP_CALLER.maxWaitMs };
}

function findOperation(name: string): Promise<Operation> {
  if (OPERATION_NAMES.includes(name)) return loadOperation(name);
  const advice = didYouMean(name, OPERATION_NAMES) || ' /openapi.json lists them.';
  throw missing('UNKNOWN_OPERATION', `There is no operation "${clip(name, 100)}".${advice}`);
}

async function readJson(c: Context<Env>): Promise<unknown> {
  const { text } = decodeText(new Uint8Array(await c.req.arrayBuffer()), 'The request');
  return text.trim() === '' ? {} : parseJson(text, 'The request');
}
