import type { Operation } from '../../engine/operation.ts';
import { fitReply } from '../../engine/replies.ts';
import { toBatonError } from '../../kernel/errors.ts';
import { LIMITS } from '../../kernel/limits.ts';
import { TOOL_LISTS } from './tool-lists.ts';

export const TOOL_SETS = ['all', 'worker'] as const;
export type ToolSet = (typeof TOOL_SETS)[number];

export async function loadTool(name: string, set: ToolSet): Promise<Operation> {
  const names = TOOL_LISTS[set].map((tool) => tool.name);
  const { loadOperation } = await import('../../hub.ts');
  return loadOperation(name, names);
}

/** A failure as a tool reports it, within the size of any other result. */
export function errorReply(cause: unknown): { error: Record<string, unknown> } {
  const { error } = toBatonError(cause).toJSON();
  const { code, message, ...details } = error;
  return { error: fitReply({ code, message, ...details }, LIMITS.replyCharacters - 20) };
}
