import * as acp from '@agentclientprotocol/sdk';
import { valueAt } from '../../kernel/collections.ts';
import { VERSION } from '../../kernel/version.ts';
import type { Invocation } from '../client.ts';
import { numberAt, textAt } from '../fields.ts';
import type { Resumption } from '../headless.ts';

export interface SessionRequest {
  worktree: string;
  server: Invocation;
  model?: string | undefined;
  resume?: Resumption | undefined;
}

const { initialize, session } = acp.methods.agent;

/** Greets the agent, and opens a new session or the one that is to be resumed. */
export async function openSession(agent: acp.ClientContext, request: SessionRequest) {
  const { server, worktree, model, resume } = request;
  const greeting = await agent.request(initialize, {
    protocolVersion: acp.PROTOCOL_VERSION,
    clientInfo: { name: 'baton', version: VERSION },
  });
  if (numberAt(greeting, 'protocolVersion') !== acp.PROTOCOL_VERSION) {
    throw new Error(`It does not speak version ${acp.PROTOCOL_VERSION} of the protocol.`);
  }
  const [command = '', ...args] = server.argv;
  const env = Object.entries(server.env).map(([name, value]) => ({ name, value }));
  const place: acp.NewSessionRequest = {
    cwd: worktree,
    mcpServers: [{ name: 'baton', command, args, env }],
  };
  const reopen = reopeningMethod(greeting);
  if (resume && !reopen) throw new Error('It can no longer resume a session.');
  const opened =
    resume && reopen
      ? await agent.request(reopen, { ...place, sessionId: resume.conversation })
      : await agent.request(session.new, place);
  const sessionId = resume?.conversation ?? textAt(opened, 'sessionId');
  if (!sessionId) throw new Error('It opened no session.');

  if (model !== undefined) {
    const configId = opened?.configOptions?.find(({ category }) => category === 'model')?.id;
    if (!configId) throw new Error('It offers no choice of model. Name the model in its command.');
    await agent.request(session.setConfigOption, { sessionId, configId, value: model });
  }
  return {
    sessionId,
    agentName: textAt(greeting, 'agentInfo', 'name'),
    isResumable: reopen !== undefined,
    isReplayed: !!resume && reopen === session.load,
  };
}

/** Loading replays the whole history, so resuming is preferred. */
function reopeningMethod(greeting: unknown) {
  const can = (...path: string[]) => valueAt(greeting, 'agentCapabilities', ...path);
  if (can('sessionCapabilities', 'resume')) return session.resume;
  return can('loadSession') === true ? session.load : undefined;
}
