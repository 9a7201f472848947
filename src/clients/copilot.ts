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
    // Its CLI does not read VS Code's file. An entry in `.mcp.json` would pass for Claude Code's.
    others: [
      jsonServer({
        path: '.github/mcp.json',
        under: 'mcpServers',
        launcher,
        start: commandAndArgs(launcher.server),
      }),
    ],
  }),
  approval: 'In VS Code, start baton from "MCP: List Servers". In the CLI, trust the folder.',
};
