import { createMcpHandler } from '@modelcontextprotocol/server';
import type { Logger } from 'pino';
import type { Connection } from '../../engine/connection.ts';
import { invalidArgument } from '../../kernel/errors.ts';
import { createMcpServer, MCP_CALLER } from '../mcp/server.ts';
import { TOOL_SETS, type ToolSet } from '../mcp/tools.ts';
import type { RemoteCaller, RemoteCallers } from './callers.ts';
import type { Cancellations } from './cancellations.ts';

interface McpServices {
  callers: RemoteCallers;
  cancellations: Cancellations;
  log: Logger;
}

/** Answers one request of Streamable HTTP. It issues no session id, as any server may get the next. */
export async function serveMcp(
  request: Request,
  bearer: RemoteCaller,
  { callers, cancellations, log }: McpServices,
): Promise<Response> {
  const tools = toolSetOf(request);
  // Whoever speaks MCP is a model, and a model does not decide, whatever token it was handed.
  const role = bearer.role === 'admin' ? 'agent' : bearer.role;
  const caller: RemoteCaller = { ...MCP_CALLER, ...bearer, role };
  // What cannot be read here is left for the protocol's own handler to refuse.
  const message: unknown = await request
    .clone()
    .json()
    .catch(() => undefined);
  cancellations.take(caller, message);
  const dispatch: Connection['dispatch'] = (operation, given, options = {}) =>
    cancellations.during(caller, message, (cancelled) => {
      const signal = AbortSignal.any([cancelled, options.signal ?? request.signal]);
      return callers.dispatch(caller, operation, given, { ...options, signal });
    });
  const connection = async () => ({ dispatch });
  const handler = createMcpHandler(() => createMcpServer({ tools, connection, remote: true }), {
    onerror: (error) => log.info({ actor: caller.actor }, error.message),
  });
  return onceBegun(await handler.fetch(request));
}

/**
 * Holds a stream's headers back until it has something to say. If this server dies meanwhile, a
 * client that has no headers fails at once and can try another; one that has them waits out its
 * whole time-out.
 */
async function onceBegun(response: Response): Promise<Response> {
  if (!response.body || !response.headers.get('Content-Type')?.includes('event-stream')) {
    return response;
  }
  const [sample, body] = response.body.tee();
  const reader = sample.getReader();
  await reader.read();
  reader.cancel().catch(() => {});
  return new Response(body, response);
}

function toolSetOf({ url }: Request): ToolSet {
  const given = new URL(url).searchParams.get('tools') ?? 'all';
  const tools = TOOL_SETS.find((name) => name === given);
  if (tools) return tools;
  throw invalidArgument('tools', `must be one of ${TOOL_SETS.join(', ')}.`);
}
