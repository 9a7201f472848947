import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { sum, valueAt } from '../kernel/collections.ts';
import type { Client } from './client.ts';
import { jsonServer } from './config/json-entries.ts';
import { opencodePlugin } from './config/opencode-plugin.ts';
import { numberAt, textAt } from './fields.ts';
import {
  addUsage,
  type Headless,
  type RunReport,
  recordActivity,
  recordDenial,
  recordError,
  recordSuccess,
} from './headless.ts';
import { complained, gotResult, said, usedTool } from './narration.ts';

/** opencode adds this line to a file that lacks it, which would pass for an agent's change. */
const BLANK_SETTINGS = '{\n  "$schema": "https://opencode.ai/config.json"\n}\n';

const headless: Headless = {
  invocation({ server, model, skipPermissions, resume }) {
    const mcp = { baton: { type: 'local', command: server.argv, environment: server.env } };
    const argv = [
      ...['opencode', 'run', '--format', 'json'],
      ...(skipPermissions ? ['--auto'] : []),
      ...(model ? ['--model', model] : []),
      ...(resume ? ['--session', resume] : []),
    ];
    return { argv, env: { OPENCODE_CONFIG_CONTENT: JSON.stringify({ mcp }) } };
  },
  narrate({ type, part, error }) {
    if (type === 'text') return said(textAt(part, 'text'));
    if (type !== 'tool_use') return complained(textAt(error, 'data', 'message'));
    const failure = textAt(part, 'state', 'error');
    const failed = failure !== undefined || !!numberAt(part, 'state', 'metadata', 'exit');
    return [
      ...usedTool(textAt(part, 'tool'), valueAt(part, 'state', 'input')),
      ...gotResult(failure ?? textAt(part, 'state', 'output'), failed),
    ];
  },
  readEvent({ type, part, error, sessionID }, report) {
    if (typeof sessionID === 'string') report.conversation ??= sessionID;
    if (type === 'text') report.lastMessage = textAt(part, 'text') ?? null;
    if (type === 'step_finish') readStep(part, report);
    if (type === 'tool_use') readToolUse(part, report);
    if (type !== 'error') return;
    const cause = textAt(error, 'data', 'message') ?? textAt(error, 'name') ?? 'The run failed.';
    const status = numberAt(error, 'data', 'statusCode');
    recordError(report, status ? `${cause} (${status})` : cause);
  },
};

function readToolUse(use: unknown, report: RunReport): void {
  const tool = textAt(use, 'tool') ?? 'unknown';
  recordActivity(report, tool, valueAt(use, 'state', 'input'));
  const error = textAt(use, 'state', 'error') ?? '';
  if (/rejected permission|rule which prevents/.test(error)) recordDenial(report, tool);
}

function readStep(step: unknown, report: RunReport): void {
  const tokens = (...paths: string[][]) =>
    sum(paths.map((path) => numberAt(step, 'tokens', ...path) ?? 0));
  recordSuccess(report);
  addUsage(report, {
    inputTokens: tokens(['input'], ['cache', 'read'], ['cache', 'write']),
    cachedInputTokens: tokens(['cache', 'read']),
    outputTokens: tokens(['output'], ['reasoning']),
    costUsd: numberAt(step, 'cost') ?? null,
  });
}

export const opencode: Client = {
  name: 'opencode',
  title: 'opencode',
  signs: { programs: ['opencode'], paths: ['opencode.json', 'opencode.jsonc', '.opencode'] },
  files: (root, launcher) => ({
    server: jsonServer({
      path: existsSync(join(root, 'opencode.jsonc')) ? 'opencode.jsonc' : 'opencode.json',
      under: 'mcp',
      launcher,
      start: { type: 'local', command: launcher.server },
      blank: BLANK_SETTINGS,
    }),
    hooks: opencodePlugin(launcher),
    instructions: 'AGENTS.md',
  }),
  approval: 'Nothing to approve. Its first start with a plugin installs a package of its own.',
  headless,
};
