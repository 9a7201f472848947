import { textAt } from '../fields.ts';
import type { HookEventDetails } from './event.ts';

/** How each client spells one of Baton's tools. Cursor leaves out the server, so any might be. */
const OWN_TOOL = /^(?:mcp__baton__|mcp_baton_|baton[_-]|MCP:)(.+)$/;

/** A shell command that is nothing but a call which Baton counts by itself. */
const OWN_COMMAND = /^\s*baton (?:next|done|add|call)\b[^;&|\n]*$/;

const READING_TOOLS = ['read', 'read_file', 'view', 'notebookread'];
const EDITING_TOOLS = [
  ...['write', 'edit', 'multiedit', 'notebookedit', 'create', 'delete'],
  ...['write_file', 'replace', 'apply_patch', 'patch'],
];
const PATH_FIELDS = ['file_path', 'filePath', 'notebook_path', 'absolute_path', 'path'];
const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;

interface ReportedUse {
  id: string | undefined;
  tool: string | undefined;
  input: unknown;
  failed: boolean | undefined;
}

/** Reads the event before a tool runs. Only calls of Baton's own tools are of interest then. */
export function beforeTool(name: string | undefined, input: unknown): HookEventDetails | undefined {
  const tool = OWN_TOOL.exec(name ?? '')?.[1];
  return tool === undefined ? undefined : { kind: 'call', tool, input };
}

/**
 * Reads the event after a tool has run. Baton's own tools are left out, because the server has
 * counted them.
 */
export function afterTool({ id, tool, input, failed }: ReportedUse): HookEventDetails | undefined {
  if (tool === undefined || OWN_TOOL.test(tool)) return undefined;
  if (OWN_COMMAND.test(textAt(input, 'command') ?? '')) return undefined;
  const isRead = READING_TOOLS.includes(tool.toLowerCase());
  const isEdit = EDITING_TOOLS.includes(tool.toLowerCase());
  const paths = isRead || isEdit ? pathsIn(input) : [];
  return {
    kind: 'tool',
    id,
    tool,
    target: paths.join('\n') || (textAt(input, 'command') ?? ''),
    failed,
    read: isRead && !failed ? paths : [],
    modified: isEdit && !failed ? paths : [],
  };
}

function pathsIn(input: unknown): string[] {
  const named = PATH_FIELDS.map((field) => textAt(input, field)).find(Boolean);
  if (named) return [named];
  const patch = textAt(input, 'command') ?? textAt(input, 'patchText') ?? '';
  return [...patch.matchAll(PATCHED_FILE)].map(([, path = '']) => path.trim());
}
