import { valueAt } from '../../kernel/collections.ts';
import { numberAt, textAt, textsAt } from '../fields.ts';
import type { Dialect, HookEvent, HookEventDetails } from './event.ts';
import { afterTool, beforeTool } from './tools.ts';

type Payload = Record<string, unknown>;

/** A message is given only to hooks that have been seen to pass it on, as it would else be lost. */
const HEARD_BY_MODEL = ['claude', 'codex', 'gemini'];

/** Claude Code's format, which the others took up with other names for some events. */
function commandHook(
  client: string,
  hasFailed: (payload: Payload) => boolean | undefined,
): Dialect {
  return (payload) => {
    const conversation = textAt(payload, 'conversation_id') ?? textAt(payload, 'session_id');
    const happening = readCommandHook(payload, hasFailed);
    if (!conversation || !happening) return undefined;
    const folder = textAt(payload, 'cwd') ?? textsAt(payload, 'workspace_roots')[0];
    const sender = senderOf(payload, client);
    // What a subagent's hook says stays with the subagent.
    const isHeard = HEARD_BY_MODEL.includes(sender) && !('agent_id' in payload);
    const replyAs = isHeard ? textAt(payload, 'hook_event_name') : undefined;
    return { ...happening, client: sender, conversation, folder, replyAs };
  };
}

/** Cursor and Copilot run the hooks that were written for Claude Code, which sends no timestamp. */
function senderOf(payload: Payload, client: string): string {
  if ('cursor_version' in payload) return 'cursor';
  return client === 'claude' && 'timestamp' in payload ? 'copilot' : client;
}

function readCommandHook(
  payload: Payload,
  hasFailed: (payload: Payload) => boolean | undefined,
): HookEventDetails | undefined {
  const tool = textAt(payload, 'tool_name');
  const input = payload.tool_input;
  const id = textAt(payload, 'tool_use_id') ?? textAt(payload, 'timestamp');
  switch (textAt(payload, 'hook_event_name')?.toLowerCase()) {
    case 'sessionstart':
      return { kind: 'start' };
    case 'pretooluse':
    case 'beforetool':
      return beforeTool(tool, input);
    case 'posttooluse':
    case 'aftertool':
      return afterTool({ id, tool, input, failed: hasFailed(payload) });
    case 'posttoolusefailure':
      return afterTool({ id, tool, input, failed: true });
    case 'stop':
    case 'afteragent':
      return { kind: 'stop', isRepeat: payload.stop_hook_active === true };
    case 'sessionend':
      return { kind: 'end' };
    default:
      return undefined;
  }
}

/** Codex gives the exit code of a patch, but of a shell command only the output. */
function hasCodexToolFailed(payload: Payload): boolean | undefined {
  if (payload.tool_name !== 'apply_patch') return undefined;
  return /^Exit code: [1-9]/.test(textAt(payload, 'tool_response') ?? '');
}

/** A shell command that fails is a success to Gemini CLI, with its exit code among the last lines. */
function hasGeminiToolFailed(payload: Payload): boolean {
  if (valueAt(payload, 'tool_response', 'error')) return true;
  const lastLines = textAt(payload, 'tool_response', 'llmContent')?.slice(-200) ?? '';
  return payload.tool_name === 'run_shell_command' && /^Exit Code: [1-9]/m.test(lastLines);
}

/** The arguments of a plugin's hook, as Baton's plugin wraps them. */
function opencode(payload: Payload): HookEvent | undefined {
  const conversation =
    textAt(payload, 'conversation') ??
    textAt(payload, 'input', 'sessionID') ??
    textAt(payload, 'input', 'properties', 'sessionID');
  const happening = readPluginHook(payload);
  if (!conversation || !happening) return undefined;
  // An older plugin ignores the reply, and `opencode run` exits at a stop whatever the reply is.
  const replyAs = valueAt(payload, 'output', 'takesText') === true ? 'PostToolUse' : undefined;
  return { ...happening, client: 'opencode', conversation, folder: undefined, replyAs };
}

function readPluginHook({ hook, input, output }: Payload): HookEventDetails | undefined {
  const tool = textAt(input, 'tool');
  switch (hook === 'event' ? textAt(input, 'type') : hook) {
    case 'start':
    case 'session.created':
    case 'session.compacted':
      return { kind: 'start' };
    case 'tool.execute.before':
      return beforeTool(tool, valueAt(output, 'args'));
    case 'tool.execute.after': {
      const failed = (numberAt(output, 'metadata', 'exit') ?? 0) > 0;
      return afterTool({
        id: textAt(input, 'callID'),
        tool,
        input: valueAt(input, 'args'),
        failed,
      });
    }
    case 'message.part.updated':
      return readFailedPart(valueAt(input, 'properties', 'part'));
    case 'session.idle':
      return { kind: 'stop', isRepeat: false };
    case 'end':
      return { kind: 'end' };
    default:
      return undefined;
  }
}

/** A tool that throws never reaches `tool.execute.after`. */
function readFailedPart(part: unknown): HookEventDetails | undefined {
  if (textAt(part, 'state', 'status') !== 'error') return undefined;
  const input = valueAt(part, 'state', 'input');
  return afterTool({ id: textAt(part, 'callID'), tool: textAt(part, 'tool'), input, failed: true });
}

/** By the argument of `baton hook`. */
export const DIALECTS = new Map<string, Dialect>([
  ['claude', commandHook('claude', () => false)],
  ['codex', commandHook('codex', hasCodexToolFailed)],
  ['gemini', commandHook('gemini', hasGeminiToolFailed)],
  ['opencode', opencode],
  ['cursor', commandHook('cursor', () => false)],
  ['copilot', commandHook('copilot', () => false)],
]);
