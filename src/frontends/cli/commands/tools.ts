import { Option } from 'commander';
import { parseJson } from '../../../kernel/documents.ts';
import { LIMITS } from '../../../kernel/limits.ts';
import { errorReply, loadTool, TOOL_SETS, type ToolSet } from '../../mcp/tools.ts';
import type { CommandSpec } from '../command.ts';
import { readStandardInput } from '../standard-input.ts';

export const mcp: CommandSpec = {
  name: 'mcp',
  summary: 'Serve the tools to a coding agent, over MCP on standard input and output.',
  examples: ['baton mcp', 'baton mcp --tools worker'],
  handlesInterrupt: true,
  configure(command) {
    const help =
      'Which tools to serve. The worker set is smaller, and enough to work from the queue.';
    command.addOption(new Option('--tools <set>', help).choices(TOOL_SETS).default('all'));
  },
  async run(shell, command) {
    const { serveMcpOnStdio } = await import('../../mcp/stdio.ts');
    const { tools } = command.opts<{ tools: ToolSet }>();
    await serveMcpOnStdio({ root: shell.root, tools, stop: shell.interrupted });
  },
};

export const call: CommandSpec = {
  name: 'call',
  summary: 'Call any MCP tool, with the rights of an agent, and print its result as JSON.',
  examples: [
    `baton call enqueue_task '{"description": "Parse the config"}'`,
    'baton call get_status',
  ],
  configure(command) {
    command.argument('<tool>', "The tool's name.");
    command.argument('[json]', 'Its arguments, or - to read them from standard input.', '{}');
  },
  async run(shell, command) {
    const [tool, json]: string[] = command.processedArgs;
    try {
      const operation = await loadTool(tool ?? '', 'all');
      const input = await parseJson(
        json === '-' ? await readStandardInput() : (json ?? ''),
        'The argument',
      );
      // No limit on maxWaitMs: this process would take the checks with it if it answered early.
      await shell.connection({ role: 'agent', replyLimit: LIMITS.replyCharacters });
      shell.print(JSON.stringify(await shell.dispatch(operation, input)));
    } catch (error) {
      if (!shell.wantsJson) shell.print(JSON.stringify(errorReply(error)));
      throw error;
    }
  },
};
