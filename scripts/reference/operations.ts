import * as z from 'zod';
import type { Operation } from '../../src/engine/operation.ts';
import { paragraphs } from '../../src/frontends/cli/terminal.ts';
import { loadAllOperations } from '../../src/hub.ts';
import { inputJsonSchema, type JsonSchema } from '../../src/kernel/json-schema.ts';
import { fieldNames, fieldTable } from './fields.ts';

const OPERATIONS = await loadAllOperations();

const TOOLS = `# MCP tools

\`baton mcp\` serves all of these, and \`baton mcp --tools worker\` those marked *worker*. Each is also
\`baton call NAME JSON\`, \`POST /api/NAME\` and the library's \`hub.call(NAME, …)\`.
[Calling Baton](../api.md) has what all calls share: errors, lists and limits.`;

const OTHERS = `# Other operations

The commands and the web page are built on these. They are not MCP tools, so that they cost an agent
no context and no agent can make a person's decision. Call them as \`POST /api/NAME\` or as the library's
\`hub.call(NAME, …)\`. [Calling Baton](../api.md) has what all calls share.`;

function describe(operation: Operation): string {
  const { name, description, role, tool, localOnly } = operation;
  const output = z.toJSONSchema(operation.output, { unrepresentable: 'any' }) as JsonSchema;
  const marks = [
    `Least role: ${role}.`,
    tool === 'worker' && 'In the *worker* set.',
    localOnly && 'Not over HTTP, as it works on local files.',
  ];
  const returned = fieldNames(output);
  return paragraphs(
    `## ${name}`,
    `${description}\n${marks.filter(Boolean).join(' ')}`,
    fieldTable(inputJsonSchema(operation.input), 'Argument', 2),
    returned && `Returns ${returned}.`,
  );
}

function page(introduction: string, operations: Operation[]): string {
  const contents = operations.map(({ name }) => `[${name}](#${name})`).join(' · ');
  return paragraphs(introduction, contents, ...operations.map(describe));
}

export function toolsPage(): string {
  const tools = OPERATIONS.filter(({ tool }) => tool);
  return page(TOOLS, tools);
}

export function operationsPage(): string {
  const others = OPERATIONS.filter(({ tool }) => !tool);
  return page(OTHERS, others);
}
