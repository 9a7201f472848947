import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { SECOND } from '../kernel/clock.ts';
import { listAt, sum, valueAt } from '../kernel/collections.ts';
import type { Client, HookEntries, Launcher } from './client.ts';
import { commandAndArgs, commandHooks, jsonListItem, jsonServer } from './config/json-entries.ts';
import { numberAt, textAt, textsAt } from './fields.ts';
import {
  type Headless,
  type RunReport,
  recordActivity,
  recordDenial,
  recordError,
  recordSuccess,
} from './headless.ts';
import { HOOK_TIMEOUT } from './hooks/event.ts';

const SETTINGS = '.claude/settings.json';

/** Cursor and Copilot run these too. */
export function claudeHooks(launcher: Launcher): HookEntries {
  const timeout = HOOK_TIMEOUT / SECOND;
  const events = {
    SessionStart: { timeout },
    PreToolUse: { matcher: 'mcp__baton__.*', timeout },
    PostToolUse: { timeout },
    PostToolUseFailure: { timeout },
    Stop: { timeout },
    SessionEnd: { timeout },
  };
  return commandHooks({ path: SETTINGS, dialect: 'claude', launcher, events });
}

/** Claude Code reads AGENTS.md only while there is no CLAUDE.md, so making one would hide it. */
function instructionFile(root: string): string {
  const candidates = ['CLAUDE.md', '.claude/CLAUDE.md', 'AGENTS.md'];
  return candidates.find((path) => existsSync(join(root, path))) ?? 'CLAUDE.md';
}

const headless: Headless = {
  invocation({ server, model, skipPermissions }) {
    const mcpServers = { baton: { ...commandAndArgs(server.argv), env: server.env } };
    const argv = [
      ...['claude', '-p', '--output-format', 'stream-json', '--verbose'],
      ...['--permission-mode', skipPermissions ? 'bypassPermissions' : 'acceptEdits'],
      ...['--allowedTools', 'mcp__baton'],
      ...['--mcp-config', JSON.stringify({ mcpServers })],
      ...(model ? ['--model', model] : []),
    ];
    return { argv, env: {} };
  },
  readEvent(event, report) {
    for (const block of event.type === 'assistant' ? listAt(event, 'message', 'content') : []) {
      recordActivity(report, textAt(block, 'name'), valueAt(block, 'input'));
    }
    if (event.type === 'result') readResult(event, report);
    if (event.type !== 'rate_limit_event') return;
    if (textAt(event, 'rate_limit_info', 'status') !== 'rejected') return;
    const resetsAt = numberAt(event, 'rate_limit_info', 'resetsAt');
    recordError(report, 'The usage limit is reached.', resetsAt ? resetsAt * SECOND : null);
  },
};

function readResult(result: Record<string, unknown>, report: RunReport): void {
  const inputs = ['input_tokens', 'cache_creation_input_tokens', 'cache_read_input_tokens'];
  report.usage = {
    inputTokens: sum(inputs.map((field) => numberAt(result, 'usage', field) ?? 0)),
    outputTokens: numberAt(result, 'usage', 'output_tokens') ?? 0,
    costUsd: numberAt(result, 'total_cost_usd') ?? null,
  };
  for (const denial of listAt(result, 'permission_denials')) {
    recordDenial(report, textAt(denial, 'tool_name') ?? 'unknown');
  }
  report.lastMessage = textAt(result, 'result') ?? null;
  const cause = report.lastMessage ?? textsAt(result, 'errors')[0] ?? textAt(result, 'subtype');
  const status = numberAt(result, 'api_error_status');
  if (result.is_error === true) recordError(report, status ? `${cause} (${status})` : `${cause}`);
  else recordSuccess(report);
}

export const claude: Client = {
  name: 'claude',
  title: 'Claude Code',
  signs: { programs: ['claude'], paths: ['CLAUDE.md', '.claude', '.mcp.json'] },
  files: (root, launcher) => ({
    server: jsonServer({
      path: '.mcp.json',
      under: 'mcpServers',
      launcher,
      start: commandAndArgs(launcher.server),
    }),
    hooks: claudeHooks(launcher),
    instructions: instructionFile(root),
    others: [
      jsonListItem(SETTINGS, "approval of Baton's tools", ['enabledMcpjsonServers'], 'baton'),
      jsonListItem(SETTINGS, "approval of Baton's tools", ['permissions', 'allow'], 'mcp__baton'),
    ],
  }),
  approval: 'Trust the folder when asked. /mcp should then list baton.',
  headless,
};
