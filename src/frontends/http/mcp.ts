import { createMcpHandler } from '@modelcontextprotocol/server';
import type { Logger } from 'pino';
import { invalidArgument } from '../../kernel/errors.ts';
import { createMcpServer, MCP_CALLER } from '../mcp/server.ts';
import { TOOL_SETS, type ToolSet } from '../mcp/tools.ts';
import type { RemoteCaller, RemoteCallers } from './callers.ts';

/** Answers one request of Streamable HTTP. It issues no session id, as any server may get the next. */
export function serveMcp(
  request: Request,
  bearer: RemoteCaller,
  { callers, log }: { callers: RemoteCallers; log: Logger },
): Promise<Response> {
  const tools = toolSetOf(request);
  // Whoever speaks MCP is a model, and a model does not decide, whatever token it was handed.
  const role = bearer.role === 'admin' ? 'agent' : bearer.role;
  const caller: RemoteCaller = { ...MCP_CALLER, ...bearer, role };
  const connection = async () => ({ dispatch: callers.dispatch.bind(callers, caller) });
  const handler = createMcpHandler(() => createMcpServer({ tools, connection, remote: true }), {
    onerror: (error) => log.info({ actor: caller.actor }, error.message),
  });
  return handler.fetch(request);
}

function toolSetOf({ url }: Request): ToolSet {
  const given = new URL(url).searchParams.get('tools') ?? 'all';
  const tools = TOOL_SETS.find((name) => name === given);
  if (tools) return tools;
  throw invalidArgument('tools', `must be one of ${TOOL_SETS.join(', ')}.`);
}
