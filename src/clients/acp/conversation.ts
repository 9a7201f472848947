import { PassThrough } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';
import { valueAt } from '../../kernel/collections.ts';
import { messageOf } from '../../kernel/errors.ts';
import { clip, clipStart, oneLine } from '../../kernel/text.ts';
import { VERSION } from '../../kernel/version.ts';
import type { Invocation } from '../client.ts';
import { numberAt, textAt } from '../fields.ts';
import {
  type Conversation,
  newReport,
  OutputReader,
  type RunReport,
  recordActivity,
  recordDenial,
  recordError,
  recordSuccess,
  type Usage,
} from '../headless.ts';
import { isAllowed, type Policy } from './permissions.ts';

export interface AcpRequest extends Policy {
  prompt: string;
  server: Invocation;
  model?: string | undefined;
}

const KEPT_MESSAGE = 16_000;
const NO_USAGE: Usage = { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0, costUsd: null };

/** One prompt to an agent that speaks the Agent Client Protocol on its standard input and output. */
export class AcpConversation implements Conversation {
  readonly input = new PassThrough();
  readonly report = newReport();
  readonly ended: Promise<void>;
  readonly #request: AcpRequest;
  readonly #lines: OutputReader;
  /** Unfinished tool calls. A request for permission may give no more than the id of one. */
  readonly #calls = new Map<string, acp.ToolCallUpdate>();
  #hasExited = false;
  #incoming: ReadableStreamDefaultController<acp.AnyMessage> | undefined;

  constructor(request: AcpRequest) {
    this.#request = request;
    this.#lines = new OutputReader({ readEvent: (event) => this.#receive(event) });
    // This stands until the turn ends, as the agent may exit at any point before that.
    this.report.error = 'It did not answer in the Agent Client Protocol.';
    this.ended = this.#converse()
      .catch((error) => {
        if (!this.#hasExited) recordError(this.report, describeError(error));
      })
      .finally(() => this.input.end());
  }

  write(chunk: string): void {
    this.#lines.write(chunk);
  }

  async usage(): Promise<Usage | null> {
    return this.report.usage;
  }

  finish(): RunReport {
    this.#hasExited = true;
    this.#incoming?.close();
    this.#incoming = undefined;
    return this.report;
  }

  /** Agents print banners and logs among their messages, and those are passed over. */
  #receive(event: Record<string, unknown>): void {
    if (event.jsonrpc === '2.0') this.#incoming?.enqueue(event as acp.AnyMessage);
  }

  #converse(): Promise<void> {
    const stream: acp.Stream = {
      readable: new ReadableStream({
        start: (controller) => {
          this.#incoming = controller;
        },
        cancel: () => {
          this.#incoming = undefined;
        },
      }),
      writable: new WritableStream({
        write: (message) => void this.input.write(`${JSON.stringify(message)}\n`),
      }),
    };
    const { session } = acp.methods.client;
    return acp
      .client({ name: 'baton' })
      .onNotification(session.update, ({ params }) => this.#readUpdate(params.update))
      .onRequest(session.requestPermission, ({ params }) => this.#decide(params))
      .connectWith(stream, (agent) => this.#takeTurn(agent));
  }

  async #takeTurn(agent: acp.ClientContext): Promise<void> {
    const { report } = this;
    const sessionId = await openSession(agent, this.#request);
    report.error = 'It did not finish its turn.';
    const prompt = [{ type: 'text' as const, text: this.#request.prompt }];
    const answer = await agent.request(acp.methods.agent.session.prompt, { sessionId, prompt });
    report.hasStarted = true;
    const usage = valueAt(answer, 'usage');
    if (usage) report.usage = { ...usageIn(usage), costUsd: report.usage?.costUsd ?? null };
    const reason = textAt(answer, 'stopReason') ?? 'no reason given';
    if (reason === 'end_turn') recordSuccess(report);
    else recordError(report, `It stopped before it had finished: ${reason}.`);
  }

  #readUpdate(update: acp.SessionUpdate): void {
    const { report } = this;
    if (/^(agent_|tool_call)/.test(update.sessionUpdate)) report.hasStarted = true;
    if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
      report.activity ??= 'answering';
      report.lastMessage = clipStart(
        (report.lastMessage ?? '') + update.content.text,
        KEPT_MESSAGE,
      );
    }
    if (update.sessionUpdate === 'tool_call') {
      report.lastMessage = null;
      recordActivity(report, update.title, update.rawInput);
    }
    if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') {
      const isOver = update.status === 'completed' || update.status === 'failed';
      if (isOver) this.#calls.delete(update.toolCallId);
      else this.#calls.set(update.toolCallId, this.#wholeCall(update));
    }
    if (update.sessionUpdate === 'usage_update' && update.cost?.currency === 'USD') {
      report.usage = { ...(report.usage ?? NO_USAGE), costUsd: update.cost.amount };
    }
  }

  #wholeCall(update: acp.ToolCallUpdate): acp.ToolCallUpdate {
    return { ...this.#calls.get(update.toolCallId), ...update };
  }

  /** It never chooses "always", which agents save in the user's own settings. */
  #decide({ toolCall, options }: acp.RequestPermissionRequest): acp.RequestPermissionResponse {
    this.report.hasStarted = true;
    const call = this.#wholeCall(toolCall);
    const optionFor = (wanted: string) => options.find(({ kind }) => kind === wanted)?.optionId;
    const allowance = isAllowed(call, this.#request) ? optionFor('allow_once') : undefined;
    if (!allowance) recordDenial(this.report, clip(oneLine(call.title ?? 'a tool'), 80));
    const optionId = allowance ?? optionFor('reject_once');
    return { outcome: optionId ? { outcome: 'selected', optionId } : { outcome: 'cancelled' } };
  }
}

async function openSession(agent: acp.ClientContext, { server, worktree, model }: AcpRequest) {
  const { initialize, session } = acp.methods.agent;
  const clientInfo = { name: 'baton', version: VERSION };
  const greeting = await agent.request(initialize, {
    protocolVersion: acp.PROTOCOL_VERSION,
    clientInfo,
  });
  if (numberAt(greeting, 'protocolVersion') !== acp.PROTOCOL_VERSION) {
    throw new Error(`It does not speak version ${acp.PROTOCOL_VERSION} of the protocol.`);
  }
  const [command = '', ...args] = server.argv;
  const env = Object.entries(server.env).map(([name, value]) => ({ name, value }));
  const mcpServers = [{ name: 'baton', command, args, env }];
  const wanted: acp.NewSessionRequest = { cwd: worktree, mcpServers };
  const opened = await agent.request(session.new, wanted);
  const sessionId = textAt(opened, 'sessionId');
  if (!sessionId) throw new Error('It opened no session.');
  if (model === undefined) return sessionId;

  const configId = opened.configOptions?.find(({ category }) => category === 'model')?.id;
  if (!configId) throw new Error('It offers no choice of model. Name the model in its command.');
  await agent.request(session.setConfigOption, { sessionId, configId, value: model });
  return sessionId;
}

/** Agents differ on whether their input includes what was cached, but their total always does. */
function usageIn(usage: unknown): Usage {
  const count = (field: string) => numberAt(usage, field) ?? 0;
  const outputTokens = count('outputTokens') + count('thoughtTokens');
  return {
    inputTokens: Math.max(count('inputTokens'), count('totalTokens') - outputTokens),
    cachedInputTokens: count('cachedReadTokens'),
    outputTokens,
    costUsd: null,
  };
}

/** Gemini CLI puts the vendor's HTTP status in the code. Others say "Internal error" and add data. */
function describeError(error: unknown): string {
  if (!(error instanceof acp.RequestError)) return messageOf(error);
  const detail = textAt(error.data, 'details') ?? textAt(error.data, 'message');
  return [error.message, detail, error.code > 0 && `(${error.code})`].filter(Boolean).join(' ');
}
