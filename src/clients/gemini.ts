import { join } from 'node:path';
import { writeFileAtomically } from '../kernel/files.ts';
import type { Client } from './client.ts';
import { commandAndArgs, commandHooks, jsonServer } from './config/json-entries.ts';
import { numberAt, textAt } from './fields.ts';
import {
  addUsage,
  type Headless,
  recordActivity,
  recordDenial,
  recordError,
  recordSuccess,
} from './headless.ts';
import { HOOK_TIMEOUT } from './hooks/event.ts';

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
  invocation({ server, scratch, model, skipPermissions }) {
    // No flag names a server. This file has the lowest rank, so the project's own entry wins.
    const defaults = join(scratch, 'gemini-settings.json');
    const baton = { ...commandAndArgs(server.argv), env: server.env, trust: true };
    writeFileAtomically(defaults, JSON.stringify({ mcpServers: { baton } }));
    const argv = [
      ...[
        'gemini',
        '--output-format',
        'stream-json',
        '--approval-mode',
        skipPermissions ? 'yolo' : 'auto_edit',
      ],
      ...(model ? ['--model', model] : []),
    ];
    const env = { GEMINI_CLI_TRUST_WORKSPACE: 'true', GEMINI_CLI_SYSTEM_DEFAULTS_PATH: defaults };
    return { argv, env };
  },
  readEvent(event, report) {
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
    addUsage(report, {
      inputTokens: numberAt(event, 'stats', 'input_tokens') ?? 0,
      outputTokens: numberAt(event, 'stats', 'output_tokens') ?? 0,
      costUsd: null,
    });
  },
};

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
