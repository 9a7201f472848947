import { homedir } from 'node:os';
import { join } from 'node:path';
import { isRecord, valueAt } from '../kernel/collections.ts';
import { readTextIfPresent } from '../kernel/files.ts';
import type { Client } from './client.ts';
import { JsonDocument } from './config/json-document.ts';
import { commandAndArgs, commandHooks, jsonServer } from './config/json-entries.ts';
import { numberAt, textAt, textsAt } from './fields.ts';
import {
  addUsage,
  type Headless,
  recordActivity,
  recordDenial,
  recordError,
  recordSuccess,
  totalUsage,
  type Usage,
} from './headless.ts';
import { HOOK_TIMEOUT } from './hooks/event.ts';
import { complained, gotResult, usedTool } from './narration.ts';
import { readTranscript } from './transcripts.ts';

const SETTINGS = '.gemini/settings.json';

const EVENTS = {
  SessionStart: { timeout: HOOK_TIMEOUT },
  BeforeTool: { matcher: 'mcp_baton_.*', timeout: HOOK_TIMEOUT },
  AfterTool: { timeout: HOOK_TIMEOUT },
  AfterAgent: { timeout: HOOK_TIMEOUT },
  SessionEnd: { timeout: HOOK_TIMEOUT },
};

/** A tool that would need approval is not offered to a headless run, and so is "not registered". */
const DENIALS = ['policy_violation', 'tool_not_registered'];

const headless: Headless = {
  invocation({ server, worktree, model, checks, skipPermissions, resume }) {
    // Its rules match the start of a command, so the steps that must be exact are left out.
    const rules = checks.open.map((check) => `run_shell_command(${check})`);
    // The flag replaces the list in the settings, so that list is given again.
    const allowed =
      rules.length > 0 ? [...allowedToolsIn(home()), ...allowedToolsIn(worktree), ...rules] : [];
    const argv = [
      ...[
        'gemini',
        '--output-format',
        'stream-json',
        '--approval-mode',
        skipPermissions ? 'yolo' : 'auto_edit',
      ],
      ...allowed.flatMap((tool) => ['--allowed-tools', tool]),
      ...(model ? ['--model', model] : []),
      ...(resume ? ['--resume', resume] : []),
    ];
    // No flag names a server, and it reads a system-wide file only if that belongs to root.
    const baton = { ...commandAndArgs(server.argv), env: server.env, trust: true };
    const settingsFile = { path: SETTINGS, content: JSON.stringify({ mcpServers: { baton } }) };
    return { argv, env: { GEMINI_CLI_TRUST_WORKSPACE: 'true' }, settingsFile };
  },
  // Asked to end, it erases the whole turn from its record of the conversation, prompt and all.
  stopSignal: 'SIGKILL',
  narrate(event) {
    const error = textAt(event, 'error', 'message');
    if (event.type === 'tool_use') return usedTool(textAt(event, 'tool_name'), event.parameters);
    if (event.type === 'tool_result')
      return gotResult(event.output ?? error, event.status === 'error');
    if (event.role === 'assistant')
      return [{ kind: 'message', text: textAt(event, 'content') ?? '' }];
    return complained(event.type === 'error' ? textAt(event, 'message') : error);
  },
  readEvent(event, report) {
    if (event.type === 'init') {
      report.conversation = textAt(event, 'session_id') ?? null;
      report.model = textAt(event, 'model') ?? null;
    }
    if (event.type === 'tool_use') {
      report.lastMessage = null;
      recordActivity(report, textAt(event, 'tool_name'), event.parameters);
    }
    if (event.type === 'message' && event.role === 'assistant') {
      report.lastMessage = (report.lastMessage ?? '') + (textAt(event, 'content') ?? '');
    }
    if (event.type === 'tool_result' && DENIALS.includes(textAt(event, 'error', 'type') ?? '')) {
      // A result names its tool only at the start of its id.
      recordDenial(report, textAt(event, 'tool_id')?.split(/__|-\d/)[0] ?? 'unknown');
    }
    if (event.type !== 'result') return;
    if (event.status === 'success') recordSuccess(report);
    else recordError(report, textAt(event, 'error', 'message') ?? 'The run failed.');
    addUsage(report, usageIn(event.stats));
    report.model = busiestModel(valueAt(event, 'stats', 'models')) ?? report.model;
  },
  async readUsage(conversation) {
    const folder = join(home(), '.gemini', 'tmp');
    const place = { folder, depth: 2, ending: `-${conversation.slice(0, 8)}.jsonl` };
    // A reply is written again whenever one of its tools ends.
    const replies = new Map<unknown, Usage>();
    for await (const { id, tokens } of readTranscript(place, '"tokens"')) {
      if (!tokens) continue;
      const count = (field: string) => numberAt(tokens, field) ?? 0;
      replies.set(id, {
        inputTokens: count('input'),
        cachedInputTokens: count('cached'),
        outputTokens: count('output') + count('thoughts'),
        costUsd: null,
      });
    }
    return totalUsage([...replies.values()]);
  },
};

function home(): string {
  return process.env.GEMINI_CLI_HOME || homedir();
}

function allowedToolsIn(folder: string): string[] {
  const path = join(folder, SETTINGS);
  return textsAt(new JsonDocument(readTextIfPresent(path)?.text, path).get(['tools', 'allowed']));
}

/** Thinking is billed as output, and shows only in the total. */
function usageIn(stats: unknown): Usage {
  const count = (field: string) => numberAt(stats, field) ?? 0;
  return {
    inputTokens: count('input_tokens'),
    cachedInputTokens: count('cached'),
    outputTokens: Math.max(count('output_tokens'), count('total_tokens') - count('input_tokens')),
    costUsd: null,
  };
}

/** Left to choose, it names its model `auto` at the start, and has a small one do the choosing. */
function busiestModel(models: unknown): string | undefined {
  const tokens = (name: string) => numberAt(models, name, 'total_tokens') ?? 0;
  return Object.keys(isRecord(models) ? models : {}).sort((a, b) => tokens(b) - tokens(a))[0];
}

export const gemini: Client = {
  name: 'gemini',
  title: 'Gemini CLI',
  signs: { programs: ['gemini'], paths: ['GEMINI.md', '.gemini'] },
  files: (_root, launcher) => ({
    server: jsonServer({
      path: SETTINGS,
      under: 'mcpServers',
      launcher,
      start: commandAndArgs(launcher.server),
      defaults: { trust: true },
    }),
    hooks: commandHooks({ path: SETTINGS, dialect: 'gemini', launcher, events: EVENTS }),
    instructions: 'GEMINI.md',
  }),
  approval: "Trust the folder when asked, and accept the notice about the project's hooks.",
  headless,
};
