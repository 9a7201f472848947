import type { TranscriptEntry } from '../agents/launches/api.ts';
import { isRecord, sum } from '../kernel/collections.ts';
import { nestsTooDeep } from '../kernel/documents.ts';
import { LIMITS } from '../kernel/limits.ts';
import { clip, oneLine } from '../kernel/text.ts';
import type { CheckCommands } from './check-commands.ts';
import type { Invocation } from './client.ts';
import { describeToolUse } from './narration.ts';
import { type Outage, outageInError, outageInOutput } from './outages.ts';

interface HeadlessRequest {
  /** The MCP server to give the agent, so that a run needs no `baton init`. */
  server: Invocation;
  worktree: string;
  model?: string | undefined;
  checks: CheckCommands;
  /** Allow every tool. Otherwise edits, checks and Baton's tools are allowed, and the client's settings decide the rest. */
  skipPermissions?: boolean | undefined;
  /** The conversation to continue, instead of starting one. */
  resume?: string | undefined;
}

interface HeadlessInvocation extends Invocation {
  /** For a client that takes a server only from a file in the project. The path is from its top. */
  settingsFile?: { path: string; content: string };
  /** Words that must come after the user's own arguments. */
  trailing?: string[];
}

/** How to run a client with nobody watching. The prompt goes to its standard input. */
export interface Headless {
  invocation(request: HeadlessRequest): HeadlessInvocation;
  /** Adds what one line of its output says to the report. */
  readEvent(event: Record<string, unknown>, report: RunReport): void;
  /** What the same line adds to the transcript. */
  narrate(event: Record<string, unknown>): TranscriptEntry[];
  /** For a client that prints its usage only at the end: what its own files say so far. */
  readUsage?(conversation: string): Promise<Usage | null>;
  /** Which of the figures that it prints on resuming include the conversation's earlier turns. */
  cumulative?: 'tokens' | 'cost';
  /** The signal after which its usage is known and its conversation is whole, if that is not SIGTERM. */
  stopSignal?: NodeJS.Signals;
}

export interface Usage {
  /** With those that were read from or written to a cache, whichever way the client counts. */
  inputTokens: number;
  /** Those that were read from a cache, which cost less. */
  cachedInputTokens: number;
  /** With those that the model spent on thinking. */
  outputTokens: number;
  /** Null if the client does not say. */
  costUsd: number | null;
}

/** What a run's output says. All of the clients exit with 0 when they were denied or got nowhere. */
export interface RunReport {
  usage: Usage | null;
  /** What each of the model's replies used, for a client that tells of a reply more than once. */
  replies: Map<string, Usage>;
  /** The id of the reply that is coming in. */
  openReply: string | null;
  model: string | null;
  /** The client's id for the conversation, if it can resume that. */
  conversation: string | null;
  /** The client has given a sign of life. */
  hasStarted: boolean;
  /** Its turn was cancelled, and an agent may drop such a turn from the conversation. */
  wasCancelled: boolean;
  deniedTools: string[];
  /** The client's own words if the run ended in an error. */
  error: string | null;
  /** Set if the vendor was refusing to serve when the client last tried. */
  outage: Outage | null;
  lastMessage: string | null;
  /** The tool that the agent used last, and on what. */
  activity: string | null;
}

/** What the runner needs of a client at work, whichever way that client talks. */
export interface Conversation {
  readonly report: RunReport;
  /** Settles when there is no more to say, for an agent that may then stay running. */
  readonly ended?: Promise<void>;
  /** Asks it to end its turn, for an agent that can be asked. Settles once it has. */
  interrupt?(): Promise<void>;
  /** Takes its standard output as it comes. */
  write(chunk: string): void;
  /** What it has used so far, whether or not it has printed that. */
  usage(): Promise<Usage | null>;
  finish(): RunReport;
}

/** A conversation to continue, and what it had used before. */
export interface Resumption {
  conversation: string;
  costUsd: number | null;
  /** As the client's own files have them. */
  tokens?: Usage | null | undefined;
}

export interface ConversationTerms {
  onEntry?(entry: TranscriptEntry): void;
  resume?: Resumption | undefined;
}

/** Whether its model has answered, which shows that the prompt is part of the conversation. */
export function hasSpoken({ activity, lastMessage, error }: RunReport): boolean {
  return activity !== null || (lastMessage !== null && error === null);
}

export function newReport(): RunReport {
  return {
    usage: null,
    replies: new Map(),
    openReply: null,
    model: null,
    conversation: null,
    hasStarted: false,
    wasCancelled: false,
    deniedTools: [],
    error: null,
    outage: null,
    lastMessage: null,
    activity: null,
  };
}

export function recordError(report: RunReport, text: string): void {
  report.error = clip(oneLine(text), 500);
  recordOutage(report, outageInError(report.error));
}

/** A client may say when a limit ends in one event, and what the limit is in the next. */
export function recordOutage(report: RunReport, outage: Outage | null): void {
  if (!outage) return;
  const resetsAt = outage.resetsAt ?? report.outage?.resetsAt ?? null;
  report.outage = { ...outage, resetsAt };
}

/** Clients retry by themselves, so an error that the run got past is not its outcome. */
export function recordSuccess(report: RunReport): void {
  report.error = null;
  report.outage = null;
}

export function recordDenial(report: RunReport, tool: string): void {
  if (!report.deniedTools.includes(tool)) report.deniedTools.push(tool);
}

export function recordActivity(report: RunReport, tool: string | undefined, input: unknown): void {
  if (tool) report.activity = clip(oneLine(describeToolUse(tool, input)), 200);
}

export function totalUsage(parts: readonly Usage[]): Usage | null {
  if (parts.length === 0) return null;
  const costs = parts.flatMap(({ costUsd }) => costUsd ?? []);
  return {
    inputTokens: sum(parts.map((part) => part.inputTokens)),
    cachedInputTokens: sum(parts.map((part) => part.cachedInputTokens)),
    outputTokens: sum(parts.map((part) => part.outputTokens)),
    costUsd: costs.length > 0 ? sum(costs) : null,
  };
}

export function addUsage(report: RunReport, more: Usage): void {
  report.usage = totalUsage(report.usage ? [report.usage, more] : [more]);
}

/** Of two accounts of one run, the one that has seen more of it. */
export function fullerUsage(first: Usage | null, second: Usage | null): Usage | null {
  const tokens = (usage: Usage | null) => (usage ? usage.inputTokens + usage.outputTokens : -1);
  return tokens(second) > tokens(first) ? second : first;
}

export function withoutTokens(
  usage: Usage | null,
  earlier: Usage | null | undefined,
): Usage | null {
  if (!usage || !earlier) return usage;
  const since = (field: Exclude<keyof Usage, 'costUsd'>) =>
    Math.max(0, usage[field] - earlier[field]);
  return {
    inputTokens: since('inputTokens'),
    cachedInputTokens: since('cachedInputTokens'),
    outputTokens: since('outputTokens'),
    costUsd: usage.costUsd,
  };
}

/** A total that is below the earlier one shows that the client has started to count afresh. */
export function withoutCost(usage: Usage | null, earlier: number | null | undefined): Usage | null {
  if (!usage?.costUsd || !earlier || usage.costUsd < earlier) return usage;
  return { ...usage, costUsd: usage.costUsd - earlier };
}

type Dialect = Pick<Headless, 'readEvent'> & Partial<Headless>;

/** Reads a client's standard output as it comes, and keeps none of it but an unfinished line. */
export class OutputReader implements Conversation {
  readonly report = newReport();
  readonly #headless: Dialect;
  readonly #terms: ConversationTerms;
  #unfinished = '';

  constructor(headless: Dialect, terms: ConversationTerms = {}) {
    this.#headless = headless;
    this.#terms = terms;
  }

  write(chunk: string): void {
    const [first = '', ...rest] = chunk.split('\n');
    const lines = [this.#unfinished + first, ...rest];
    const last = lines.pop() ?? '';
    this.#unfinished = last.length > LIMITS.requestBytes ? '' : last;
    for (const line of lines) this.#readLine(line);
  }

  async usage(): Promise<Usage | null> {
    const { conversation, usage } = this.report;
    const kept = conversation ? await this.#headless.readUsage?.(conversation) : null;
    const { cumulative } = this.#headless;
    const { resume } = this.#terms;
    if (conversation !== resume?.conversation) return fullerUsage(usage, kept ?? null);
    const printed = withoutTokens(usage, cumulative === 'tokens' ? resume.tokens : null);
    const own = fullerUsage(printed, withoutTokens(kept ?? null, resume.tokens));
    return cumulative === 'cost' ? withoutCost(own, resume.costUsd) : own;
  }

  finish(): RunReport {
    this.write('\n');
    return this.report;
  }

  #readLine(line: string): void {
    const event = parseEvent(line);
    if (event) {
      this.report.hasStarted = true;
      this.#headless.readEvent(event, this.report);
      for (const entry of this.#headless.narrate?.(event) ?? []) this.#terms.onEntry?.(entry);
    } else if (line !== '' && !line.startsWith('{')) {
      this.#terms.onEntry?.({ kind: 'output', text: `${line}\n` });
      recordOutage(this.report, outageInOutput(oneLine(clip(line, 500))));
    }
  }
}

export function parseEvent(line: string): Record<string, unknown> | undefined {
  // It would parse, and then overflow the stack of whatever writes it out again.
  if (nestsTooDeep(line)) return undefined;
  try {
    const event: unknown = JSON.parse(line);
    return isRecord(event) ? event : undefined;
  } catch {
    return undefined;
  }
}
