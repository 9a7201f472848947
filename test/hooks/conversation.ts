import { randomUUID } from 'node:crypto';
import { expect } from 'vitest';

/** Runs the hook as a client does, and holds it to its promise: status 0, and one JSON object. */
export async function runHook(project, client: string, payload, options = {}) {
  const input = typeof payload === 'string' ? payload : JSON.stringify(payload);
  const env = { CLAUDE_PROJECT_DIR: '', ...options.env };
  const { code, json, stderr } = await project.cli(['hook', client], { ...options, env, input });
  expect(code).toBe(0);
  if (!options.mayComplain) expect(stderr).toBe('');
  return json;
}

/** One conversation of Claude Code, as its hooks see it. */
export function conversation(project, { cwd = project.root, env = {} } = {}) {
  const id = randomUUID();
  const send = (hook_event_name: string, fields = {}) =>
    runHook(project, 'claude', { session_id: id, cwd, hook_event_name, ...fields }, { cwd, env });
  const tool =
    (event: string) =>
    (tool_name: string, tool_input: object, fields = {}) =>
      send(event, { tool_name, tool_input, tool_use_id: randomUUID(), ...fields });
  return {
    id,
    send,
    use: tool('PostToolUse'),
    fail: tool('PostToolUseFailure'),
    /** Calls one of Baton's tools, after the hook that announces it. */
    async call(server, name: string, input: object) {
      await tool('PreToolUse')(`mcp__baton__${name}`, input);
      return server.call(name, input);
    },
  };
}

/** Oldest first. */
export async function sessionsOf(hub) {
  return (await hub.call('list_sessions', {})).sessions.toReversed();
}
