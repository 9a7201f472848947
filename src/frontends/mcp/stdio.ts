import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import { takeAnnouncement } from '../../clients/api.ts';
import type { WorkspaceOptions } from '../../engine/workspace.ts';
import type { connect } from '../../hub.ts';
import { LIMITS } from '../../kernel/limits.ts';
import { createMcpServer, MCP_CALLER } from './server.ts';
import type { ToolSet } from './tools.ts';

/** Far above the request limit, so that an oversized call gets an answer and not a closed pipe. */
const LARGEST_MESSAGE = 16 * LIMITS.requestBytes;

/** Serves one client until it goes away, then hands back its tasks. Only JSON-RPC goes to stdout. */
export async function serveMcpOnStdio(
  options: WorkspaceOptions & { tools: ToolSet; stop: AbortSignal },
) {
  const onWarning = (message: string) => process.stderr.write(`baton: ${message}\n`);
  let opening: ReturnType<typeof connect> | undefined;
  const connection = async () => {
    // The handshake and the tool list need no hub, so it loads with the first call.
    opening ??= import('../../hub.ts').then(({ connect }) =>
      connect({ ...options, ...MCP_CALLER, role: 'agent', holder: 'server', onWarning }),
    );
    try {
      return (await opening).connection;
    } catch (error) {
      // The user may yet run `git init` here.
      opening = undefined;
      throw error;
    }
  };

  let conversation = process.env.CLAUDE_CODE_SESSION_ID;
  const conversationOf = async (tool: string, input: unknown) => {
    const { repository } = (await connection()).workspace;
    conversation = takeAnnouncement(repository, { tool, input }, conversation) ?? conversation;
    return conversation;
  };

  const transport = new StdioServerTransport(process.stdin, process.stdout, {
    maxBufferSize: LARGEST_MESSAGE,
  });
  const server = serveStdio(
    () => createMcpServer({ tools: options.tools, connection, conversationOf }),
    {
      transport,
      onerror: (error) => onWarning(error.message),
    },
  );
  await new Promise((resolve) => {
    const closeServer = transport.onclose;
    transport.onclose = () => resolve(closeServer?.());
    options.stop.addEventListener('abort', resolve);
  });
  await (await opening?.catch(() => undefined))?.close();
  await server.close();
}
