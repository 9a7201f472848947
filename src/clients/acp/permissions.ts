import { join, resolve } from 'node:path';
import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import { isInside, realPath } from '../../kernel/files.ts';
import { type CheckCommands, isCheckCommand } from '../check-commands.ts';
import { textAt, textsAt } from '../fields.ts';

export interface Policy {
  worktree: string;
  checks: CheckCommands;
  skipPermissions?: boolean | undefined;
}

const ON_FILES = ['read', 'search', 'edit', 'delete', 'move'];
const PATH_FIELDS = ['path', 'file_path', 'filePath', 'filepath', 'cwd', 'workdir', 'dir_path'];
const MOVE_FIELDS = ['source', 'destination', 'old_path', 'new_path', 'oldPath', 'newPath'];

/** The protocol does not say which server a tool is from, and each agent spells it its own way. */
const BATON_TOOL = /^(mcp_+)?baton[_./]\w+$|\(baton MCP Server\)$/;

/** Files in the worktree, the configured checks and Baton's tools are allowed, and nothing else. */
export function isAllowed(call: ToolCallUpdate, policy: Policy): boolean {
  if (policy.skipPermissions) return true;
  const paths = pathsOf(call);
  const staysInside = paths.every((path) => isWorktreeFile(policy.worktree, path));
  if (call.kind === 'execute') return staysInside && isCheckCommand(commandOf(call), policy.checks);
  if (ON_FILES.includes(call.kind ?? '')) return staysInside && paths.length > 0;
  // The title of a fetch may be an address, such as baton.example, that looks like a tool's name.
  if (call.kind === 'fetch') return false;
  const server = textAt(call._meta, 'gemini-cli', 'mcp', 'server_name');
  return server ? server === 'baton' : BATON_TOOL.test(call.name ?? call.title ?? '');
}

function pathsOf({ kind, locations, content, rawInput }: ToolCallUpdate): string[] {
  const fields = kind === 'move' ? [...PATH_FIELDS, ...MOVE_FIELDS] : PATH_FIELDS;
  return [
    ...(locations ?? []).map(({ path }) => path),
    ...(content ?? []).flatMap((part) => (part.type === 'diff' ? part.path : [])),
    ...fields.flatMap((field) => textAt(rawInput, field) ?? []),
  ];
}

/** Links are followed. `.git` is left out, as it decides which repository git commands act on. */
function isWorktreeFile(worktree: string, path: string): boolean {
  const root = realPath(worktree);
  const target = realPath(resolve(root, path));
  return isInside(root, target) && !isInside(join(root, '.git'), target);
}

/** An agent that sends no input has the command as the title, for a person to approve. */
function commandOf({ rawInput, title }: ToolCallUpdate): string {
  const words = textsAt(rawInput, 'command').join(' ');
  return textAt(rawInput, 'command') ?? (words.replace(/^\S*sh -l?c /, '') || (title ?? ''));
}
