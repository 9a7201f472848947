import { PassThrough } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';
import type { TranscriptEntry } from '../../agents/launches/api.ts';
import { pause } from '../../kernel/clock.ts';
import { valueAt } from '../../kernel/collections.ts';
import { messageOf } from '../../kernel/errors.ts';
import { clip, clipStart, oneLine } from '../../kernel/text.ts';
import { numberAt, textAt } from '../fields.ts';
import {
  type Conversation,
  type ConversationTerms,
  fullerUsage,
  newReport,
  OutputReader,
  type RunReport,
  recordActivity,
  recordDenial,
  recordError,
  recordSuccess,
  type Usage,
  withoutCost,
  withoutTokens,
} from '../headless.ts';
import { narrateCall, narrateResult } from './narration.ts';
import { isAllowed, type Policy } from './permissions.ts';
import { type Quirks, quirksOf } from './quirks.ts';
import { openSession, type SessionRequest } from './session.ts';

export interface AcpRequest extends Policy, SessionRequest, ConversationTerms {
  prompt: string;
}

const KEPT_MESSAGE = 16_000;
/** A replay of a session's history is taken to be over after this long with no update. */
const END_OF_REPLAY = 500;
const DENIED = "Denied: only files in the worktree, the checks and Baton's tools are allowed.";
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
  /** Those of them that the transcript has. */
  readonly #narrated = new Set<string>();
  /** Set once the prompt is sent. Updates before that are history, or the agent's set-up. */
  #cancelTurn: (() => Promise<void>) | undefined;
  #quirks: Quirks = {};
  #usedBefore: Usage | null = null;
  #earlyUpdates = 0;
  #isInterrupted = false;
  #hasExited = false;
  #incoming: ReadableStreamDefaultController<acp.AnyMessage> | undefined;

  constructor(request: AcpRequest) {
    this.#request = request;
    this.#lines = new OutputReader({ readEvent: (event) => this.#receive(event) }, request);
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
    const said = withoutCost(this.report.usage, this.#request.resume?.costUsd);
    return fullerUsage(said, withoutTokens(await this.#readRecordedUsage(), this.#usedBefore));
  }

  async interrupt(): Promise<void> {
    this.#isInterrupted = true;
    if (!this.#cancelTurn || this.#quirks.erasesCancelledTurn) return;
    this.report.wasCancelled = true;
    // If the agent has gone already, its exit says why.
    await this.#cancelTurn().catch(() => {});
    await this.ended;
  }

  async #readRecordedUsage(): Promise<Usage | null> {
    const { conversation } = this.report;
    return (conversation && (await this.#quirks.readUsage?.(conversation))) || null;
  }

  finish(): RunReport {
    this.#hasExited = true;
    this.#incoming?.close();
    this.#incoming = undefined;
    return this.report;
  }

  /** Agents print banners and logs among their messages, and those are passed over. */
  #receive(event: Record<string, unknown>): void {
    // The SDK would complain on Baton's own stderr of a message that is neither a call nor an answer.
    const isMessage = event.jsonrpc === '2.0' && ('method' in event || 'id' in event);
    if (isMessage) this.#incoming?.enqueue(event as acp.AnyMessage);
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
    const { sessionId, agentName, isResumable, isReplayed } = await openSession(
      agent,
      this.#request,
    );
    if (isResumable) report.conversation = sessionId;
    if (isReplayed) await this.#awaitEndOfReplay();
    const quirks = quirksOf(agentName);
    this.#usedBefore = (await quirks.readUsage?.(sessionId)) ?? null;
    this.#quirks = quirks;
    report.error = 'It did not finish its turn.';
    if (this.#isInterrupted) return;
    this.#cancelTurn = () => agent.notify(acp.methods.agent.session.cancel, { sessionId });
    const prompt = [{ type: 'text' as const, text: this.#request.prompt }];
    const answer = await agent.request(acp.methods.agent.session.prompt, { sessionId, prompt });
    report.hasStarted = true;
    const usage = valueAt(answer, 'usage');
    if (usage) report.usage = { ...usageIn(usage), costUsd: report.usage?.costUsd ?? null };
    const reason = textAt(answer, 'stopReason') ?? 'no reason given';
    if (reason === 'end_turn') recordSuccess(report);
    else recordError(report, `It stopped before it had finished: ${reason}.`);
  }

  /** Gemini CLI answers that it has loaded a session before it has sent all of the history. */
  async #awaitEndOfReplay(): Promise<void> {
    for (let seen = -1; seen < this.#earlyUpdates; await pause(END_OF_REPLAY)) {
      seen = this.#earlyUpdates;
    }
  }

  #readUpdate(update: acp.SessionUpdate): void {
    const { report } = this;
    if (!this.#cancelTurn) {
      this.#earlyUpdates += 1;
      return;
    }
    if (/^(agent_|tool_call)/.test(update.sessionUpdate)) report.hasStarted = true;
    if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
      report.activity ??= 'answering';
      this.#narrate([{ kind: 'message', text: update.content.text }]);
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
      this.#readCall(this.#wholeCall(update));
    }
    if (update.sessionUpdate === 'usage_update' && update.cost?.currency === 'USD') {
      report.usage = { ...(report.usage ?? NO_USAGE), costUsd: update.cost.amount };
    }
  }

  /** A call that is still pending may not have its input yet. */
  #readCall(call: acp.ToolCallUpdate): void {
    const { toolCallId, status } = call;
    this.#calls.set(toolCallId, call);
    if (status && status !== 'pending') this.#announce(call);
    if (status !== 'completed' && status !== 'failed') return;
    this.#narrate(narrateResult(call));
    this.#calls.delete(toolCallId);
    this.#narrated.delete(toolCallId);
  }

  #announce(call: acp.ToolCallUpdate): void {
    if (!this.#narrated.has(call.toolCallId)) this.#narrate(narrateCall(call));
    this.#narrated.add(call.toolCallId);
  }

  #narrate(entries: TranscriptEntry[]): void {
    for (const entry of entries) this.#request.onEntry?.(entry);
  }

  /** In an update, null means that a field has not changed. */
  #wholeCall(update: acp.ToolCallUpdate): acp.ToolCallUpdate {
    const given = Object.entries(update).filter(([, value]) => value != null);
    const { toolCallId } = update;
    return { ...this.#calls.get(toolCallId), ...Object.fromEntries(given), toolCallId };
  }

  /** It never chooses "always", which agents save in the user's own settings. */
  #decide({ toolCall, options }: acp.RequestPermissionRequest): acp.RequestPermissionResponse {
    this.report.hasStarted = true;
    if (this.#isInterrupted) return { outcome: { outcome: 'cancelled' } };
    const call = this.#wholeCall(toolCall);
    // Gemini CLI tells of a call that needs permission only in the request for it.
    this.#calls.set(call.toolCallId, call);
    recordActivity(this.report, call.title ?? undefined, call.rawInput);
    this.report.lastMessage = null;
    this.#announce(call);
    const optionFor = (wanted: string) => options.find(({ kind }) => kind === wanted)?.optionId;
    const allowance = isAllowed(call, this.#request) ? optionFor('allow_once') : undefined;
    if (!allowance) {
      recordDenial(this.report, clip(oneLine(call.title ?? 'a tool'), 80));
      this.#narrate([{ kind: 'notice', text: DENIED, failed: true }]);
    }
    const optionId = allowance ?? optionFor('reject_once');
    return { outcome: optionId ? { outcome: 'selected', optionId } : { outcome: 'cancelled' } };
  }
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
