import { ProtocolError, ProtocolErrorCode, type Server } from '@modelcontextprotocol/server';
import { ROLE_PROMPTS } from './roles.ts';
import type { ToolSet } from './tools.ts';

/** Offers the roles that the server's tools are enough for. No prompt needs a workspace. */
export function servePrompts(server: Server, tools: ToolSet, isRemote: boolean): void {
  const roles = ROLE_PROMPTS.filter((role) => role.tools === 'worker' || role.tools === tools);

  server.setRequestHandler('prompts/list', () => ({
    prompts: roles.map(({ name, description, argument }) => ({
      name,
      description,
      arguments: [{ name: argument.name, description: argument.description, required: false }],
    })),
  }));

  server.setRequestHandler('prompts/get', ({ params }) => {
    const role = roles.find(({ name }) => name === params.name);
    if (!role) {
      const names = roles.map(({ name }) => name).join(', ');
      const message = `There is no prompt "${params.name}". There are: ${names}.`;
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, message);
    }
    const given = params.arguments?.[role.argument.name]?.trim();
    const request = given ? quoteRequest(role.argument.name, given) : role.argument.otherwise;
    const text = `${role.text({ tools, isRemote })}\n\n${request}`;
    return {
      description: role.description,
      messages: [{ role: 'user', content: { type: 'text', text } }],
    };
  });
}

/** Claude Code passes on only the first word after a command, but shows its model all of them. */
function quoteRequest(noun: string, given: string): string {
  const request = `The user names this ${noun}: ${given}`;
  if (/\s/.test(given)) return request;
  return `${request}\nIf they typed more words after the command, those belong to the request too.`;
}
