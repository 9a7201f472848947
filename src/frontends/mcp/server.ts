import { type CallToolResult, Server } from '@modelcontextprotocol/server';
import type { Connection } from '../../engine/connection.ts';
import { SECOND } from '../../kernel/clock.ts';
import { LIMITS } from '../../kernel/limits.ts';
import { VERSION } from '../../kernel/version.ts';
import { instructions } from './instructions.ts';
import { servePrompts } from './prompts.ts';
import { serveResources } from './resources.ts';
import { TOOL_LISTS } from './tool-lists.ts';
import { errorReply, loadTool, type ToolSet } from './tools.ts';

/** What MCP clients can bear: the shortest call time-out among them is 60 seconds. */
export const MCP_CALLER = {
  actor: 'agent',
  maxWaitMs: 45 * SECOND,
  replyLimit: LIMITS.replyCharacters,
} as const;

export interface McpOptions {
  tools: ToolSet;
  /** The agent is on another machine, and is told so. */
  remote?: boolean;
  /** Asked at each call, so that the handshake succeeds even where there is no workspace. */
  connection: () => Promise<Pick<Connection, 'dispatch'>>;
  /** Finds the client's conversation for a call that does not name it, as only Codex's calls do. */
  conversationOf?: (tool: string, input: unknown) => Promise<string | undefined>;
}

/**
 * Serves any protocol revision, over any transport. It uses the SDK's low-level server because
 * arguments must be coerced before they are checked, which its tool registry does not allow.
 */
export function createMcpServer(options: McpOptions): Server {
  const { tools, connection, conversationOf, remote = false } = options;
  const server = new Server(
    { name: 'baton', version: VERSION },
    { capabilities: { tools: {}, prompts: {}, resources: {} }, instructions: instructions(remote) },
  );
  servePrompts(server, tools, remote);
  serveResources(server, connection);
  server.setRequestHandler('tools/list', () => ({ tools: TOOL_LISTS[tools] }));
  server.setRequestHandler('tools/call', async ({ params }, { mcpReq }) => {
    const sessionId = mcpReq._meta?.sessionId;
    try {
      const operation = await loadTool(params.name, tools);
      const reply = await (await connection()).dispatch(operation, params.arguments, {
        signal: mcpReq.signal,
        clientSessionId:
          typeof sessionId === 'string'
            ? sessionId
            : await conversationOf?.(params.name, params.arguments),
      });
      return asText(reply);
    } catch (error) {
      return { ...asText(errorReply(error)), isError: true };
    }
  });
  return server;
}

/** Text only: given structured content too, some clients show the model nothing else. */
function asText(reply: object): CallToolResult {
  return { content: [{ type: 'text', text: JSON.stringify(reply) }] };
}
