import { claudeHooks } from './claude.ts';
import type { Client } from './client.ts';
import { commandAndArgs, jsonServer } from './config/json-entries.ts';

export const cursor: Client = {
  name: 'cursor',
  title: 'Cursor',
  signs: { programs: ['cursor', 'cursor-agent'], paths: ['.cursor', '.cursorrules'] },
  files: (_root, launcher) => ({
    server: jsonServer({
      path: '.cursor/mcp.json',
      under: 'mcpServers',
      launcher,
      start: commandAndArgs(launcher.server),
      // Cursor does not promise to start a server in the project's folder.
      defaults: { env: { BATON_ROOT: `\${workspaceFolder}` } },
    }),
    hooks: claudeHooks(launcher),
    instructions: 'AGENTS.md',
  }),
  approval: 'Turn on baton in the MCP settings. For hooks, also turn on third-party configs.',
};
