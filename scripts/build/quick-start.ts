// What the command's bundle does so that a start costs little more than Node's own.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Rolldown } from 'tsdown';

export const SOURCE = join(import.meta.dirname, '../../src');

/** Describes the MCP tools now, which spares each server the building of all their schemas. */
export const inlineToolLists: Rolldown.Plugin = {
  name: 'inline-tool-lists',
  load: {
    filter: { id: /frontends\/mcp\/tool-lists\.ts$/ },
    handler(id) {
      const print = 'console.log(JSON.stringify((await import(process.argv[1])).TOOL_LISTS))';
      const flags = ['--import', 'tsx', '--input-type=module', '--eval', print];
      const lists = execFileSync(process.execPath, [...flags, pathToFileURL(id).href]);
      return `export const TOOL_LISTS = ${lists};`;
    },
  },
};

/**
 * The MCP library brings its own Ajv, a third of its code, to check what a user answers when a
 * server asks through the client. Baton never asks in that way.
 */
export const withoutMcpValidator: Rolldown.Plugin = {
  name: 'without-mcp-validator',
  load: {
    filter: { id: /@modelcontextprotocol\/server\/dist\/shimsNode\.mjs$/ },
    handler: () => `
      export { default as process } from 'node:process';
      export class DefaultJsonSchemaValidator {
        getValidator() { throw new Error('This build of Baton cannot check an elicitation.'); }
      }`,
  },
};

/**
 * One chunk for each kind of start: the files that match, with all that they really use and that no
 * earlier chunk has. Left alone, the bundler makes a start read over a hundred.
 */
export const startChunks: Rolldown.CodeSplittingGroup[] = [
  { name: 'hook', test: /src\/frontends\/cli\/hook\.ts$/ },
  { name: 'program', test: /src\/frontends\/cli\/program\.ts$/ },
  // What both the hub and the MCP server use, so that neither needs the other's chunk.
  {
    name: 'shared',
    test: /node_modules\/zod\/|src\/(kernel\/(decode|documents)|engine\/replies)\.ts$/,
  },
  { name: 'hub', test: /src\/hub\.ts$/ },
  // `baton call` needs the list of tools, and not the MCP library.
  { name: 'tools', test: /src\/frontends\/mcp\/tools\.ts$/ },
  { name: 'mcp', test: /src\/frontends\/mcp\/stdio\.ts$/ },
];
