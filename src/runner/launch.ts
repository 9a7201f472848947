import { closeSync, mkdirSync, openSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { OutputReader, type RunReport, requireClient } from '../clients/api.ts';
import type { Context } from '../engine/context.ts';
import { messageOf } from '../kernel/errors.ts';
import type { WorkerRole } from '../kernel/settings/runner.ts';
import { clip, oneLine, shellQuote, tail } from '../kernel/text.ts';
import { type CommandResult, runCommand } from '../repo/commands.ts';
import type { Worker } from './roster.ts';

export interface LaunchRequest {
  worker: Worker;
  role: WorkerRole;
  worktree: string;
  prompt: string;
  /** Where the prompt and the output are kept: `NAME.md` and `NAME.log` in a folder of `outputFolder`. */
  output: { folder: string; name: string };
  /** What the role is told in `BATON_*` variables, beyond who and where it is. */
  env: Record<string, string>;
  /** The words that start this Baton, for the agent's MCP server. */
  baton: string[];
  timeout: number;
  signal: AbortSignal;
  onActivity(activity: string): void;
}

export interface Launch extends CommandResult {
  /** What a coding client's output said. Null for a plain command. */
  report: RunReport | null;
  log: string;
}

/** Where prompts and output are kept: with the database, out of every worktree. */
export function outputFolder(ctx: Context): string {
  return join(ctx.repository.stateDir, 'runs');
}

/** Runs the worker's agent once in a worktree, and keeps all that it prints. */
export async function launchAgent(ctx: Context, request: LaunchRequest): Promise<Launch> {
  const { worker, output } = request;
  const folder = join(outputFolder(ctx), output.folder);
  // An agent's output may quote anything that it has read.
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const briefFile = join(folder, `${output.name}.md`);
  writeFileSync(briefFile, request.prompt);
  const logFile = join(folder, `${output.name}.log`);
  const log = openLog(ctx, logFile);
  const { reader, env, ...program } = programFor(request, folder);
  try {
    const result = await runCommand({
      ...program,
      folder: request.worktree,
      env: { ...environmentFor(ctx, request), BATON_BRIEF_FILE: briefFile, ...env },
      timeout: request.timeout,
      signal: request.signal,
      endsDetached: true,
      onOutput(chunk, stream) {
        log.write(chunk);
        if (stream === 'stdout') reader?.write(chunk);
        const activity = worker.settings.agent ? reader?.activity : lastLine(chunk);
        if (activity) request.onActivity(activity);
      },
    });
    return { ...result, report: reader?.finish() ?? null, log: logFile };
  } finally {
    log.close();
  }
}

export function lastLine(output: string): string {
  return clip(oneLine(tail(output, 2000).trimEnd().split('\n').at(-1) ?? ''), 300);
}

function programFor({ worker, worktree, prompt, baton }: LaunchRequest, scratch: string) {
  const { agent, exec = '', model, args, skip_permissions } = worker.settings;
  const headless = agent && requireClient(agent).headless;
  if (!headless) return { command: [exec, ...args.map(shellQuote)].join(' '), env: {} };
  const server = { argv: [...baton, 'mcp', '--tools', 'worker', '--root', worktree], env: {} };
  const skipPermissions = skip_permissions;
  const { argv, env } = headless.invocation({ server, scratch, model, skipPermissions });
  const command = [...argv, ...args].map(shellQuote).join(' ');
  return { command, env, input: prompt, reader: new OutputReader(headless) };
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
    ...env,
  };
}

/** Writes at once, so that memory stays flat however fast an agent prints and a crash loses nothing. */
function openLog(ctx: Context, path: string) {
  const descriptor = openSync(path, 'a');
  let isBroken = false;
  return {
    write(chunk: string) {
      try {
        if (!isBroken) writeSync(descriptor, chunk);
      } catch (error) {
        isBroken = true;
        ctx.warn(`The rest of the output is not kept in ${path}: ${messageOf(error)}`);
      }
    },
    close: () => closeSync(descriptor),
  };
}

/** What a launch used, as far as its client said. */
export function measurementOf({ settings }: Worker, { report }: Launch) {
  return {
    client: settings.agent,
    model: settings.model,
    input_tokens: report?.usage?.inputTokens,
    output_tokens: report?.usage?.outputTokens,
    cost_usd: report?.usage?.costUsd,
  };
}
