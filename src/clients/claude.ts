import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { TranscriptEntry } from '../agents/launches/api.ts';
import { SECOND } from '../kernel/clock.ts';
import { listAt, sum, valueAt } from '../kernel/collections.ts';
import type { Client, HookEntries, Launcher } from './client.ts';
import { commandAndArgs, commandHooks, jsonListItem, jsonServer } from './config/json-entries.ts';
import { numberAt, textAt, textsAt } from './fields.ts';
import {
  fullerUsage,
  type Headless,
  type RunReport,
  recordActivity,
  recordDenial,
  recordError,
  recordOutage,
  recordSuccess,
  totalUsage,
  type Usage,
} from './headless.ts';
import { HOOK_TIMEOUT } from './hooks/event.ts';
import { complained, gotResult, said, usedTool } from './narration.ts';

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
  invocation({ server, model, checks, skipPermissions, resume }) {
    const mcpServers = { baton: { ...commandAndArgs(server.argv), env: server.env } };
    const commands = [...checks.exact, ...checks.open.flatMap((check) => [check, `${check} *`])];
    const argv = [
      // Only partial messages say how many tokens a reply came to before the run is over.
      ...[
        'claude',
        '-p',
        '--output-format',
        'stream-json',
        '--verbose',
        '--include-partial-messages',
      ],
      ...['--permission-mode', skipPermissions ? 'bypassPermissions' : 'acceptEdits'],
      ...['--allowedTools', 'mcp__baton', ...commands.map((command) => `Bash(${command})`)],
      ...['--mcp-config', JSON.stringify({ mcpServers })],
      ...(model ? ['--model', model] : []),
      ...(resume ? ['--resume', resume] : []),
    ];
    return { argv, env: {} };
  },
  stopSignal: 'SIGINT',
  cumulative: 'cost',
  narrate(event) {
    if (event.subtype === 'api_retry') return complained('A request failed, and is tried again.');
    const blocks = listAt(event, 'message', 'content');
    return blocks.flatMap((block) => narrateBlock(block, event.type === 'assistant'));
  },
  readEvent(event, report) {
    if (event.subtype === 'init') report.conversation = textAt(event, 'session_id') ?? null;
    if (event.type === 'assistant') readReply(event.message, report);
    if (event.type === 'stream_event') readPartialReply(event.event, report);
    if (event.type === 'rate_limit_event') readLimit(event.rate_limit_info, report);
    if (event.type === 'result') readResult(event, report);
    if (event.subtype === 'api_retry') {
      const cause = numberAt(event, 'error_status') ?? 'no answer';
      const message = `Its requests kept failing (${cause}).`;
      recordOutage(report, { kind: 'unavailable', message, resetsAt: null });
    }
  },
};

function narrateBlock(block: unknown, isModels: boolean): TranscriptEntry[] {
  if (textAt(block, 'type') === 'tool_result') {
    return gotResult(valueAt(block, 'content'), valueAt(block, 'is_error') === true);
  }
  if (!isModels) return [];
  return [
    ...said(textAt(block, 'text')),
    ...usedTool(textAt(block, 'name'), valueAt(block, 'input')),
  ];
}

function readReply(message: unknown, report: RunReport): void {
  const model = textAt(message, 'model');
  // Claude Code shows its own error messages as replies of this model.
  if (model === '<synthetic>') return;
  report.model ??= model ?? null;
  recordSuccess(report);
  for (const block of listAt(message, 'content')) {
    recordActivity(report, textAt(block, 'name'), valueAt(block, 'input'));
  }
  if (!valueAt(message, 'usage')) return;
  const id = textAt(message, 'id') ?? String(report.replies.size);
  countReply(report, id, usageIn(message));
}

/** The event that ends a reply does not name it, so the reply's start is remembered. */
function readPartialReply(event: unknown, report: RunReport): void {
  const type = textAt(event, 'type');
  if (type === 'message_start') {
    report.openReply = textAt(event, 'message', 'id') ?? null;
    readReply(valueAt(event, 'message'), report);
  }
  const { openReply } = report;
  const begun = openReply && report.replies.get(openReply);
  if (type !== 'message_delta' || !begun) return;
  countReply(report, openReply, { ...begun, outputTokens: usageIn(event).outputTokens });
}

function countReply(report: RunReport, id: string, usage: Usage): void {
  report.replies.set(id, fullerUsage(report.replies.get(id) ?? null, usage) ?? usage);
  report.usage = totalUsage([...report.replies.values()]);
}

function usageIn(event: unknown): Usage {
  const tokens = (field: string) => numberAt(event, 'usage', field) ?? 0;
  const inputs = ['input_tokens', 'cache_creation_input_tokens', 'cache_read_input_tokens'];
  return {
    inputTokens: sum(inputs.map(tokens)),
    cachedInputTokens: tokens('cache_read_input_tokens'),
    outputTokens: tokens('output_tokens'),
    costUsd: null,
  };
}

/** Past its plan's limit, an account that pays for extra usage is `rejected` and still served. */
function readLimit(limit: unknown, report: RunReport): void {
  if (textAt(limit, 'status') !== 'rejected' || valueAt(limit, 'isUsingOverage') === true) return;
  const seconds = numberAt(limit, 'resetsAt');
  const resetsAt = seconds ? seconds * SECOND : null;
  recordOutage(report, { kind: 'limit', message: 'The usage limit is reached.', resetsAt });
}

function readResult(result: Record<string, unknown>, report: RunReport): void {
  const total = usageIn(result);
  const cost = numberAt(result, 'total_cost_usd') ?? null;
  // The total's tokens leave out those of subagents, and after a crash all its figures are zero.
  const usage = fullerUsage(total, report.usage) ?? total;
  report.usage = { ...usage, costUsd: cost === 0 && usage !== total ? null : cost };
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
