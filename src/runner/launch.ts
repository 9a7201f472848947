import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Recording } from '../agents/launches/api.ts';
import { type Conversation, hasSpoken, type Resumption, type RunReport } from '../clients/api.ts';
import type { Measurement } from '../delivery/costs/api.ts';
import type { Context } from '../engine/context.ts';
import type { WorkerRole } from '../kernel/settings/runner.ts';
import { clip, oneLine, tail } from '../kernel/text.ts';
import { type CommandResult, runCommand } from '../repo/commands.ts';
import { slotVariables } from '../repo/slots.ts';
import { programFor } from './programs.ts';
import { RawLog } from './raw-log.ts';
import type { Worker } from './roster.ts';
import { Supervision } from './supervision.ts';

export interface LaunchRequest {
  worker: Worker;
  role: WorkerRole;
  worktree: string;
  prompt: string;
  /** The conversation that the prompt continues. */
  resume?: Resumption | undefined;
  recording: Recording;
  /** Where the prompt and the output are kept: `NAME.md` and `NAME.log` in a folder of `outputFolder`. */
  output: { folder: string; name: string };
  /** What the role is told in `BATON_*` variables, beyond who and where it is. */
  env: Record<string, string>;
  /** The words that start this Baton, for the agent's MCP server. */
  baton: string[];
  timeout: number;
  signal: AbortSignal;
  onActivity(activity: string): void;
  /** Hears what the launch has used so far, whenever that changes. */
  onUsage(measurement: Measurement): Promise<void>;
  /** Hears, perhaps more than once, that the agent has got the prompt. */
  onHeard?(): Promise<void>;
}

export interface Launch extends CommandResult {
  /** What a coding client's output said. Null for a plain command. */
  report: RunReport | null;
  /** The client gave no sign of life, and was ended for that. */
  wasSilent: boolean;
  log: string;
}

/** Where prompts and output are kept: with the database, out of every worktree. */
export function outputFolder(ctx: Context): string {
  return join(ctx.repository.stateDir, 'runs');
}

export function logFileOf(ctx: Context, { folder, name }: LaunchRequest['output']): string {
  return join(outputFolder(ctx), folder, `${name}.log`);
}

/** Runs the worker's agent once in a worktree, and records what it does. */
export async function launchAgent(ctx: Context, request: LaunchRequest): Promise<Launch> {
  const { output, recording } = request;
  const folder = join(outputFolder(ctx), output.folder);
  // An agent's output may quote anything that it has read.
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const briefFile = join(folder, `${output.name}.md`);
  writeFileSync(briefFile, request.prompt);
  const logFile = logFileOf(ctx, output);
  recording.conversationCost = request.resume?.costUsd ?? null;
  recording.transcript.add({ kind: 'prompt', text: request.prompt });
  const variables = { ...environmentFor(ctx, request), BATON_BRIEF_FILE: briefFile };
  const { conversation, cleanUp, env, ...program } = await programFor(ctx, request, variables);
  // A plain command gives no sign of having read its prompt.
  if (!conversation) await request.onHeard?.();
  const log = new RawLog(ctx, logFile);
  const supervision = conversation && supervise(ctx, request, conversation);
  try {
    const result = await runCommand({
      ...program,
      folder: request.worktree,
      env: { ...variables, ...env },
      timeout: request.timeout,
      signal: supervision?.signal ?? request.signal,
      endsDetached: true,
      onOutput(chunk, stream) {
        log.write(chunk);
        if (conversation && stream === 'stdout') conversation.write(chunk);
        else recording.transcript.add({ kind: 'output', text: chunk });
        const activity = conversation ? conversation.report.activity : lastLine(chunk);
        if (!activity) return;
        recording.activity = activity;
        request.onActivity(activity);
      },
    });
    const stoppedFor = supervision?.stoppedFor;
    const exitCode = stoppedFor === 'finishing' ? 0 : result.exitCode;
    const report = conversation ? await finalReport(ctx, conversation) : null;
    const hasEndedWell = exitCode === 0 && !report?.error && !request.signal.aborted;
    if (report && (hasSpoken(report) || hasEndedWell)) await noteHeard(request, report);
    return {
      ...result,
      exitCode,
      report,
      wasSilent: stoppedFor === 'silence',
      log: logFile,
    };
  } finally {
    log.close();
    await supervision?.close();
    cleanUp?.();
  }
}

function supervise(ctx: Context, request: LaunchRequest, conversation: Conversation) {
  const { worker, timeout, signal } = request;
  return new Supervision(ctx, conversation, {
    timeout,
    signal,
    onHeard: () => noteHeard(request, conversation.report),
    async onUsage(usage) {
      await request.onUsage(measurementOf(worker, { report: { ...conversation.report, usage } }));
    },
  });
}

/** A conversation is worth resuming only once its model has seen the prompt. */
async function noteHeard({ recording, onHeard }: LaunchRequest, report: RunReport): Promise<void> {
  recording.conversation = report.conversation;
  await onHeard?.();
}

async function finalReport(ctx: Context, conversation: Conversation): Promise<RunReport> {
  const report = conversation.finish();
  const usage = await ctx.attempt('Counting what an agent has used', () => conversation.usage());
  return { ...report, usage: usage ?? report.usage };
}

export function lastLine(output: string): string {
  return clip(oneLine(tail(output, 2000).trimEnd().split('\n').at(-1) ?? ''), 300);
}

function environmentFor(ctx: Context, { worker, role, worktree, env }: LaunchRequest) {
  const { location } = ctx.store;
  const file = location.kind === 'sqlite' && !location.isDefault ? location.path : undefined;
  return {
    // Some clients believe PWD rather than the folder that they are started in.
    PWD: worktree,
    BATON_ROOT: undefined,
    BATON_DB: location.kind === 'postgres' ? location.url : file,
    BATON_ROLE: role,
    BATON_WORKER: worker.id,
    BATON_WORKTREE: worktree,
    ...slotVariables(ctx.repository, worktree),
    ...env,
  };
}

/** What a launch used, as far as its client said. */
export function measurementOf(
  { settings, vendor }: Worker,
  { report }: Pick<Launch, 'report'>,
): Measurement {
  return {
    client: settings.exec ? undefined : vendor,
    model: settings.model ?? report?.model,
    input_tokens: report?.usage?.inputTokens,
    cached_input_tokens: report?.usage?.cachedInputTokens,
    output_tokens: report?.usage?.outputTokens,
    cost_usd: report?.usage?.costUsd,
  };
}
