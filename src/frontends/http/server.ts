import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { type DestinationStream, type Level, pino } from 'pino';
import { Connection } from '../../engine/connection.ts';
import type { Workspace, WorkspaceOptions } from '../../engine/workspace.ts';
import { createToken, getCaller } from '../../extensions/access/api.ts';
import { keepPolling } from '../../extensions/github/api.ts';
import { localUser, openWorkspace } from '../../hub.ts';
import { SECOND, within } from '../../kernel/clock.ts';
import { codeOf, messageOf, unavailable } from '../../kernel/errors.ts';
import { createApp } from './app.ts';
import { RemoteCallers } from './callers.ts';
import { SERVER_DEFAULTS } from './defaults.ts';
import { EventHead } from './event-head.ts';
import { hostGuard, isLoopback } from './hosts.ts';
import { createMetrics } from './metrics.ts';
import { RateLimiter } from './rate-limit.ts';
import { unreadableRequest } from './refusals.ts';

export interface ServerOptions extends WorkspaceOptions {
  host?: string | undefined;
  /** 0 picks a free one. Default: the usual port, or a free one if that is taken. */
  port?: number | undefined;
  /** The names by which a proxy or other machines reach the server. */
  allowedHosts?: readonly string[] | undefined;
  /** Lets admins start runs even though other machines can reach the server. */
  allowRuns?: boolean | undefined;
  /** Requests a minute for each token; 0 is no limit. */
  rateLimit?: number | undefined;
  /** Default: `warn`. */
  logLevel?: Level | 'silent' | undefined;
  /** Default: standard error. */
  logTo?: DestinationStream | undefined;
}

export interface RunningServer {
  url: string;
  /** The page's address with a new admin token in its fragment, which browsers never send. */
  createLink(): Promise<string>;
  /** Answers the calls that are under way, then stops. */
  close(): Promise<void>;
}

/** Under the 30 seconds after which process managers commonly kill. */
const SHUTDOWN_GRACE = 25 * SECOND;

/** Longer than a proxy keeps an idle connection, so that it never reuses one that is closing. */
const KEEP_ALIVE = 75 * SECOND;

export async function startServer(options: ServerOptions = {}): Promise<RunningServer> {
  const { host = SERVER_DEFAULTS.host, rateLimit = SERVER_DEFAULTS.rateLimit } = options;
  const checkHost = hostGuard(host, options.allowedHosts ?? []);
  const log = createLog(options);
  const workspace = await openWorkspace(options);
  const { store } = workspace;
  const own = ownConnection(workspace, (message) => log.warn(message));
  const metrics = createMetrics(store);
  // A name to answer to means a proxy, which lets other machines in as an open address does.
  const isPrivate = [host, ...(options.allowedHosts ?? [])].every(isLoopback);
  const callers = new RemoteCallers(workspace, log, metrics, options.allowRuns ?? isPrivate);
  const head = new EventHead(store, callers.stopping);
  const limiter = new RateLimiter(rateLimit, options.clock);
  const app = createApp({ store, callers, head, limiter, metrics, log, checkHost });
  const listener = getRequestListener(app.fetch, {
    overrideGlobalObjects: false,
    errorHandler: unreadableRequest,
  });
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE }, listener);

  const shutDown = async () => {
    const closed = new Promise((resolve) => server.close(resolve));
    await callers.drain(SHUTDOWN_GRACE);
    // The last answers need a moment to leave.
    await within(SECOND, closed);
    server.closeAllConnections();
    await head.stopped();
    await own.close().catch((error: unknown) => log.warn(messageOf(error)));
    await store.close();
    log.info('stopped');
  };

  try {
    // A wrong database is reported now, and not to the first client.
    await own.call(getCaller, {});
    await listen(server, host, options.port);
  } catch (error) {
    await shutDown();
    throw error;
  }
  const url = urlOf(server.address() as AddressInfo);
  log.info({ url, workspace: workspace.repository.name, database: store.kind }, 'listening');
  own
    .withContext((ctx) => keepPolling(ctx, (message) => log.info(message)))
    .catch((error: unknown) => log.warn(messageOf(error)));

  let closing: Promise<void> | undefined;
  return {
    url,
    async createLink() {
      const expires_in_days = SERVER_DEFAULTS.linkDays;
      const input = { name: localUser(), role: 'admin', expires_in_days } as const;
      return `${url}/#token=${(await own.call(createToken, input)).token}`;
    },
    close() {
      closing ??= shutDown();
      return closing;
    },
  };
}

function createLog({ logLevel = 'warn', logTo = process.stderr }: ServerOptions) {
  const formatters = { level: (level: string) => ({ level }) };
  return pino({ level: logLevel, timestamp: pino.stdTimeFunctions.isoTime, formatters }, logTo);
}

/** A long-lived connection has a timer, which settles leases and deadlines while nobody calls. */
function ownConnection(workspace: Workspace, onWarning: (message: string) => void): Connection {
  const identity = { role: 'admin', actor: localUser() } as const;
  return new Connection(workspace, { ...identity, holder: 'server', worktree: null, onWarning });
}

async function listen(server: Server, host: string, port: number | undefined): Promise<void> {
  try {
    await once(server.listen(port ?? SERVER_DEFAULTS.port, host), 'listening');
  } catch (error) {
    const isTaken = codeOf(error) === 'EADDRINUSE';
    // Each repository has its own server, so several often run on one machine.
    if (isTaken && port === undefined) return listen(server, host, 0);
    const advice = isTaken
      ? 'Give another --port, or 0 for a free one.'
      : 'Check --host and --port.';
    throw unavailable('CANNOT_LISTEN', `The server cannot start: ${messageOf(error)}. ${advice}`);
  }
}

function urlOf({ address, port }: AddressInfo): string {
  if (address === '0.0.0.0' || address === '::') return `http://127.0.0.1:${port}`;
  return `http://${isIPv6(address) ? `[${address}]` : address}:${port}`;
}
