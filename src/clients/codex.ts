import { homedir } from 'node:os';
import { join } from 'node:path';
import type { TranscriptEntry } from '../agents/launches/api.ts';
import { SECOND } from '../kernel/clock.ts';
import { listAt, valueAt } from '../kernel/collections.ts';
import type { Client } from './client.ts';
import { commandAndArgs, commandHooks } from './config/json-entries.ts';
import { inlineToml, tomlServer } from './config/toml-server.ts';
import { numberAt, textAt } from './fields.ts';
import {
  addUsage,
  type Headless,
  type RunReport,
  recordActivity,
  recordDenial,
  recordError,
  recordSuccess,
  type Usage,
} from './headless.ts';
import { HOOK_TIMEOUT } from './hooks/event.ts';
import { complained, edited, gotResult, said, usedTool } from './narration.ts';
import { readTranscript } from './transcripts.ts';

const SERVER_SETTINGS = {
  // Codex gives a server almost none of its environment, and hooks all of it.
  env_vars: ['BATON_DB'],
  // Otherwise the first turn may start before the server's tools are listed.
  required: true,
  default_tools_approval_mode: 'approve',
};

const timeout = HOOK_TIMEOUT / SECOND;

/** No hook runs before a tool, as Codex names its conversation in every MCP call. */
const EVENTS = {
  SessionStart: { timeout },
  PostToolUse: { timeout },
  Stop: { timeout },
  // The most that Codex allows for this event.
  SessionEnd: { timeout: 3 },
};

const headless: Headless = {
  invocation({ server, model, skipPermissions, resume }) {
    // `--trust` would load the project's entry instead, but it writes to the user's own settings.
    const entry = { ...commandAndArgs(server.argv), env: server.env, ...SERVER_SETTINGS };
    const argv = [
      ...[
        'codex',
        'exec',
        '--json',
        '--sandbox',
        skipPermissions ? 'danger-full-access' : 'workspace-write',
      ],
      ...['--config', `mcp_servers.baton=${inlineToml(entry)}`],
      ...(model ? ['--model', model] : []),
    ];
    return { argv, env: {}, trailing: resume ? ['resume', resume, '-'] : [] };
  },
  cumulative: 'tokens',
  narrate({ type, item, message }) {
    if (type === 'item.started') return narrateStart(item);
    if (type === 'item.completed') return narrateEnd(item);
    return type === 'error' && typeof message === 'string' ? complained(message) : [];
  },
  readEvent(event, report) {
    if (event.type === 'thread.started') report.conversation = textAt(event, 'thread_id') ?? null;
    if (event.type === 'item.started') readActivity(event.item, report);
    if (event.type === 'item.completed') readItem(event.item, report);
    if (event.type === 'error' || event.type === 'turn.failed') {
      const message = textAt(event, 'error', 'message') ?? textAt(event, 'message');
      recordError(report, message ?? 'The turn failed.');
    }
    if (event.type !== 'turn.completed') return;
    recordSuccess(report);
    addUsage(report, usageIn(event.usage));
  },
  async readUsage(conversation) {
    const folder = join(process.env.CODEX_HOME || join(homedir(), '.codex'), 'sessions');
    const place = { folder, depth: 3, ending: `${conversation}.jsonl` };
    let total: unknown;
    for await (const entry of readTranscript(place, 'total_token_usage')) {
      total = valueAt(entry, 'payload', 'info', 'total_token_usage') ?? total;
    }
    return total ? usageIn(total) : null;
  },
};

function narrateStart(item: unknown): TranscriptEntry[] {
  if (textAt(item, 'type') === 'command_execution') return usedTool('shell', item);
  return usedTool(textAt(item, 'tool'), valueAt(item, 'arguments'));
}

function narrateEnd(item: unknown): TranscriptEntry[] {
  const failed = textAt(item, 'status') !== 'completed';
  switch (textAt(item, 'type')) {
    case 'agent_message':
      return said(textAt(item, 'text'));
    case 'command_execution':
      return gotResult(textAt(item, 'aggregated_output'), failed);
    case 'mcp_tool_call':
      return gotResult(
        textAt(item, 'error', 'message') ?? valueAt(item, 'result', 'content'),
        failed,
      );
    case 'file_change':
      // It names the files, and does not say what changed in them.
      return listAt(item, 'changes').map((change) => ({
        ...edited(`${textAt(change, 'kind') ?? 'edit'} ${textAt(change, 'path')}`),
        failed,
      }));
    default:
      return [];
  }
}

/** Its input includes what was cached, and its output the reasoning. */
function usageIn(usage: unknown): Usage {
  return {
    inputTokens: numberAt(usage, 'input_tokens') ?? 0,
    cachedInputTokens: numberAt(usage, 'cached_input_tokens') ?? 0,
    outputTokens: numberAt(usage, 'output_tokens') ?? 0,
    costUsd: null,
  };
}

function readActivity(item: unknown, report: RunReport): void {
  const type = textAt(item, 'type');
  recordSuccess(report);
  if (type === 'command_execution') recordActivity(report, 'shell', item);
  if (type === 'file_change') recordActivity(report, 'edit', listAt(item, 'changes')[0]);
  if (type === 'mcp_tool_call')
    recordActivity(report, textAt(item, 'tool'), valueAt(item, 'arguments'));
}

function readItem(item: unknown, report: RunReport): void {
  const type = textAt(item, 'type');
  if (type !== 'error') recordSuccess(report);
  if (type === 'agent_message') report.lastMessage = textAt(item, 'text') ?? null;
  if (type === 'command_execution' && textAt(item, 'status') === 'declined') {
    recordDenial(report, 'shell');
  }
  if (
    type === 'mcp_tool_call' &&
    /approval|rejected/.test(textAt(item, 'error', 'message') ?? '')
  ) {
    recordDenial(report, `mcp__${textAt(item, 'server')}__${textAt(item, 'tool')}`);
  }
}

export const codex: Client = {
  name: 'codex',
  title: 'Codex',
  signs: { programs: ['codex'], paths: ['.codex'] },
  files: (_root, launcher) => ({
    server: tomlServer('.codex/config.toml', launcher, SERVER_SETTINGS),
    hooks: commandHooks({ path: '.codex/hooks.json', dialect: 'codex', launcher, events: EVENTS }),
    instructions: 'AGENTS.md',
  }),
  approval: "Trust the project when asked, then trust Baton's hooks in /hooks.",
  headless,
};
