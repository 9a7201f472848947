import { claudeHooks } from './claude.ts';
import type { Client } from './client.ts';
import { commandAndArgs, jsonServer } from './config/json-entries.ts';

const SERVERS = '.vscode/mcp.json';
const INSTRUCTIONS = '.github/copilot-instructions.md';

export const copilot: Client = {
  name: 'copilot',
  title: 'Copilot',
  signs: { programs: ['copilot'], paths: [SERVERS, INSTRUCTIONS] },
  files: (_root, launcher) => ({
    server: jsonServer({
      path: SERVERS,
      under: 'servers',
      launcher,
      start: { type: 'stdio', ...commandAndArgs(launcher.server) },
    }),
    hooks: claudeHooks(launcher),
    instructions: INSTRUCTIONS,
  }),
  approval: 'In VS Code, start baton from "MCP: List Servers", and trust it when asked.',
};
