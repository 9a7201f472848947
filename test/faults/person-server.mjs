// Serves what only a person may do, from the library of the build that is named, in a process that
// can be killed. Starting a `baton` command for each call would leave little else to interrupt.
import { McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import * as z from 'zod';

const OPERATIONS = ['list_reviews', 'approve_work', 'revise_work', 'land_work'];

const { openHub } = await import(process.argv[2]);
const hub = await openHub({ root: process.cwd(), database: process.env.BATON_DB });
const server = new McpServer({ name: 'person', version: '1.0.0' });
const asContent = (value) => [{ type: 'text', text: JSON.stringify(value) }];

for (const name of OPERATIONS) {
  server.registerTool(name, { inputSchema: z.looseObject({}) }, async (input) => {
    try {
      return { content: asContent(await hub.call(name, input)) };
    } catch ({ code = 'INTERNAL', message }) {
      return { content: asContent({ error: { code, message } }), isError: true };
    }
  });
}
await server.connect(new StdioServerTransport());
