import type { TranscriptEntry } from '../agents/launches/api.ts';
import {
  type Conversation,
  checkCommands,
  loadAcp,
  OutputReader,
  requireClient,
} from '../clients/api.ts';
import type { Context } from '../engine/context.ts';
import { shellQuote } from '../kernel/text.ts';
import type { CommandRequest } from '../repo/commands.ts';
import type { LaunchRequest } from './launch.ts';
import { lendFile } from './lent-files.ts';

/** How to start a worker's agent. */
export interface Program extends Pick<CommandRequest, 'command' | 'env' | 'input' | 'stopSignal'> {
  /** Makes sense of its output. A plain command has none. */
  conversation?: Conversation;
  /** Takes out what was put into the worktree for it. */
  cleanUp?: (() => void) | undefined;
}

/** `variables` are the agent's `BATON_*` variables. */
export async function programFor(
  ctx: Context,
  { worker, worktree, prompt, baton, resume, recording }: LaunchRequest,
  variables: NodeJS.ProcessEnv,
): Promise<Program> {
  const { agent, acp, exec, model, args, skip_permissions: skipPermissions } = worker.settings;
  const withArguments = (command: string) => [command, ...args.map(shellQuote)].join(' ');
  const argv = [...baton, 'mcp', '--tools', 'worker', '--root', worktree];
  const settings = await ctx.settings();
  // A wrapper confines the checks, so an agent may then run them only through Baton.
  const unconfined = settings.check_wrapper ? [] : Object.values(settings.checks);
  const terms = { model, skipPermissions, checks: checkCommands(unconfined.map(({ run }) => run)) };
  const onEntry = (entry: TranscriptEntry) => recording.transcript.add(entry);

  if (acp) {
    const { AcpConversation } = await loadAcp();
    // The protocol does not promise that a server inherits the agent's environment.
    const server = { argv, env: batonVariables(variables) };
    const conversation = new AcpConversation({
      ...terms,
      server,
      worktree,
      prompt,
      resume,
      onEntry,
    });
    // By then it has been asked to end through the protocol, and a gentler signal may erase its turn.
    const stopSignal = 'SIGKILL';
    return { command: withArguments(acp), input: conversation.input, stopSignal, conversation };
  }
  const headless = agent && requireClient(agent).headless;
  if (!headless) return { command: withArguments(exec ?? '') };
  const invocation = headless.invocation({
    ...terms,
    server: { argv, env: {} },
    worktree,
    resume: resume?.conversation,
  });
  const words = [...invocation.argv, ...args, ...(invocation.trailing ?? [])];
  const tokens = resume && (await headless.readUsage?.(resume.conversation));
  return {
    // A shell left in between would end at the stop signal, before the client had said its last.
    command: `exec ${words.map(shellQuote).join(' ')}`,
    env: invocation.env,
    input: prompt,
    stopSignal: headless.stopSignal,
    cleanUp: invocation.settingsFile && lendFile(worktree, invocation.settingsFile),
    conversation: new OutputReader(headless, { onEntry, resume: resume && { ...resume, tokens } }),
  };
}

function batonVariables(variables: NodeJS.ProcessEnv): Record<string, string> {
  return Object.fromEntries(
    Object.entries(variables).flatMap(([name, value]) =>
      name.startsWith('BATON_') && value !== undefined ? [[name, value]] : [],
    ),
  );
}
