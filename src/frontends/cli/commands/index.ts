import type { CommandSpec } from '../command.ts';
import { list, log, show } from './browse.ts';
import { decisionCommands } from './decisions.ts';
import { demo } from './demo.ts';
import { graph } from './graph.ts';
import { journalCommands } from './journal.ts';
import { plan } from './plan.ts';
import { protocolCommands } from './protocols.ts';
import { runnerCommands } from './runner.ts';
import { serverCommands } from './server.ts';
import { sessionCommands } from './sessions.ts';
import { hook, setupCommands } from './setup.ts';
import { status } from './status.ts';
import { add, cancel, edit, retry } from './tasks.ts';
import { call, mcp } from './tools.ts';
import { transferCommands } from './transfer.ts';
import { block, check, done, fail, next, note, release, waive } from './work-loop.ts';

/** Every command, under the heading that `baton --help` gives it. */
export const COMMAND_GROUPS: Record<string, CommandSpec[]> = {
  Start: [demo, ...setupCommands],
  Plan: [add, list, show, edit, retry, cancel, graph, plan, ...transferCommands],
  Work: [next, done, note, fail, block, release, check],
  Agents: [mcp, call, hook, ...runnerCommands, ...sessionCommands],
  People: [status, ...decisionCommands, waive, log, ...serverCommands],
  Files: journalCommands,
  Protocols: protocolCommands,
};
