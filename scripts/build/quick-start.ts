// What the command's bundle does so that a start costs little more than Node's own.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Rolldown } from 'tsdown';

const SOURCE = join(import.meta.dirname, '../../src');
const DEFERRED_ZOD = join(SOURCE, 'kernel/deferred-zod.ts');

/** Gives Baton and the MCP SDK a zod that builds each schema on first use. */
export const deferSchemas: Rolldown.Plugin = {
  name: 'defer-schemas',
  resolveId: {
    order: 'pre',
    filter: { id: /^zod(\/v4)?$/ },
    handler: (_id, importer) => (importer === DEFERRED_ZOD ? null : DEFERRED_ZOD),
  },
};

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

/** Each of these starts loads the ones before it too. */
const STARTS = {
  hook: 'frontends/cli/hook.ts',
  program: 'frontends/cli/program.ts',
  mcp: 'frontends/mcp/stdio.ts',
};

/** One chunk for each kind of start. Left alone, the bundler makes a start read a hundred. */
export const startChunks = Object.entries(STARTS).map(
  ([name, path]): Rolldown.CodeSplittingGroup => {
    let needed: Set<string> | undefined;
    return {
      name(id, graph) {
        needed ??= staticImportsOf(join(SOURCE, path), graph);
        return needed.has(id) ? name : null;
      },
    };
  },
);

function staticImportsOf(entry: string, graph: Rolldown.ChunkingContext): Set<string> {
  const found = new Set([entry]);
  for (const id of found) {
    for (const imported of graph.getModuleInfo(id)?.importedIds ?? []) found.add(imported);
  }
  return found;
}
