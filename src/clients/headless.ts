import { isRecord } from '../kernel/collections.ts';
import { LIMITS } from '../kernel/limits.ts';
import { clip, oneLine } from '../kernel/text.ts';
import type { Invocation } from './client.ts';
import { textAt } from './fields.ts';

interface HeadlessRequest {
  /** The MCP server to give the agent, so that a run needs no `baton init`. */
  server: Invocation;
  /** A folder outside the worktree, for a client that takes its settings only from a file. */
  scratch: string;
  model?: string | undefined;
  /** Allow every tool. Otherwise edits and Baton's tools are allowed, and the client's settings decide the rest. */
  skipPermissions?: boolean | undefined;
}

/** How to run a client with nobody watching. The prompt goes to its standard input. */
export interface Headless {
  invocation(request: HeadlessRequest): Invocation;
  /** Adds what one line of its output says to the report. */
  readEvent(event: Record<string, unknown>, report: RunReport): void;
}

export interface Usage {
  /** With those that were read from or written to a cache, whichever way the client counts. */
  inputTokens: number;
  outputTokens: number;
  /** Null if the client does not say. */
  costUsd: number | null;
}

/** What a run's output says. All of the clients exit with 0 when they were denied or got nowhere. */
export interface RunReport {
  usage: Usage | null;
  deniedTools: string[];
  /** The client's own words if the run ended in an error. */
  error: string | null;
  /** Set if that error was the vendor's limit on use. */
  rateLimit: { message: string; resetsAt: number | null } | null;
  lastMessage: string | null;
  /** The tool that the agent used last, and on what. */
  activity: string | null;
}

const RATE_LIMIT =
  /rate.?limit|usage.?limit|hit your (\w+ )?limit|limit reached|quota|resource.exhausted|too many requests|overloaded|\b(429|529)\b/i;

export function recordError(report: RunReport, text: string, resetsAt: number | null = null): void {
  const message = clip(oneLine(text), 500);
  report.error = message;
  if (!RATE_LIMIT.test(text)) return;
  report.rateLimit = { message, resetsAt: resetsAt ?? report.rateLimit?.resetsAt ?? null };
}

/** Clients retry by themselves, so an error that the run got past is not its outcome. */
export function recordSuccess(report: RunReport): void {
  report.error = null;
  report.rateLimit = null;
}

export function recordDenial(report: RunReport, tool: string): void {
  if (!report.deniedTools.includes(tool)) report.deniedTools.push(tool);
}

export function recordActivity(report: RunReport, tool: string | undefined, input: unknown): void {
  const fields = ['file_path', 'filePath', 'path', 'command', 'pattern', 'task_id'];
  const target = fields.map((field) => textAt(input, field)).find(Boolean) ?? '';
  if (tool) report.activity = clip(oneLine(`${tool} ${target}`), 200);
}

export function addUsage(report: RunReport, more: Usage): void {
  const { inputTokens = 0, outputTokens = 0, costUsd = null } = report.usage ?? {};
  report.usage = {
    inputTokens: inputTokens + more.inputTokens,
    outputTokens: outputTokens + more.outputTokens,
    costUsd: more.costUsd === null ? costUsd : (costUsd ?? 0) + more.costUsd,
  };
}

/** Reads a client's standard output as it comes, and keeps none of it but an unfinished line. */
export class OutputReader {
  readonly #headless: Headless;
  readonly #report: RunReport = {
    usage: null,
    deniedTools: [],
    error: null,
    rateLimit: null,
    lastMessage: null,
    activity: null,
  };
  #unfinished = '';

  constructor(headless: Headless) {
    this.#headless = headless;
  }

  get activity(): string | null {
    return this.#report.activity;
  }

  write(chunk: string): void {
    const [first = '', ...rest] = chunk.split('\n');
    const lines = [this.#unfinished + first, ...rest];
    const last = lines.pop() ?? '';
    this.#unfinished = last.length > LIMITS.requestBytes ? '' : last;
    for (const line of lines) this.#readLine(line);
  }

  finish(): RunReport {
    this.write('\n');
    return this.#report;
  }

  #readLine(line: string): void {
    const event = parseEvent(line);
    if (event) this.#headless.readEvent(event, this.#report);
    else if (RATE_LIMIT.test(line) && !line.startsWith('{')) recordError(this.#report, line);
  }
}

function parseEvent(line: string): Record<string, unknown> | undefined {
  try {
    const event: unknown = JSON.parse(line);
    return isRecord(event) ? event : undefined;
  } catch {
    return undefined;
  }
}
