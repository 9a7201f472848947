import type { TranscriptEntry } from '../agents/launches/api.ts';
import { isRecord } from '../kernel/collections.ts';
import { head } from '../kernel/text.ts';
import { textAt } from './fields.ts';

// The entries of a transcript, from the parts that every client's events have in some form.

const TARGETS = ['file_path', 'filePath', 'path', 'command', 'pattern', 'task_id'];

/** More than a transcript keeps of one entry. */
const LONGEST_EDIT = 20_000;

function firstText(input: unknown, fields: string[]): string | undefined {
  return fields.map((field) => textAt(input, field)).find(Boolean);
}

/** `Edit src/cart.ts`, `Bash npm test`. A title that names its target already stays as it is. */
export function describeToolUse(tool: string, input: unknown): string {
  const target = firstText(input, TARGETS);
  return target === undefined || tool.includes(target) ? tool : `${tool} ${target}`;
}

export function said(text: string | undefined): TranscriptEntry[] {
  return text ? [{ kind: 'message', text: `${text}\n` }] : [];
}

export function usedTool(tool: string | undefined, input: unknown): TranscriptEntry[] {
  if (!tool) return [];
  const title = describeToolUse(tool, input);
  const before = firstText(input, ['old_string', 'oldString']);
  const after = firstText(input, ['new_string', 'newString', 'content']);
  const isEdit = firstText(input, ['file_path', 'filePath']) && (before ?? after);
  if (isEdit) return [edited(title, before, after)];
  return [{ kind: 'tool', title, text: detailOf(input) }];
}

/** What the title cannot hold: a command of several lines, or arguments that name no target. */
function detailOf(input: unknown): string {
  const target = firstText(input, TARGETS);
  if (target !== undefined) return target.includes('\n') ? target : '';
  return isRecord(input) && Object.keys(input).length > 0 ? JSON.stringify(input) : '';
}

export function edited(title: string, before = '', after = ''): TranscriptEntry {
  const marked = (mark: string, text: string) =>
    text && head(text, LONGEST_EDIT).replace(/\n$/, '').replace(/^/gm, mark);
  const text = [marked('-', before), marked('+', after)].filter(Boolean).join('\n');
  return { kind: 'edit', title, text };
}

/** `content` is text, or a list of blocks as MCP has them. */
export function gotResult(content: unknown, failed: boolean): TranscriptEntry[] {
  const blocks = Array.isArray(content) ? content : [{ text: content }];
  const text = blocks.flatMap((block) => textAt(block, 'text') ?? []).join('\n');
  return text || failed ? [{ kind: 'result', text, failed }] : [];
}

export function complained(text: string | undefined): TranscriptEntry[] {
  return text ? [{ kind: 'notice', text, failed: true }] : [];
}
