import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { TranscriptEntry } from '../../agents/launches/api.ts';
import { edited, gotResult, usedTool } from '../narration.ts';

export function narrateCall({ title, rawInput }: ToolCallUpdate): TranscriptEntry[] {
  return usedTool(title ?? 'a tool', rawInput);
}

/** Its edits are shown from here, unless its input has shown them already. */
export function narrateResult(call: ToolCallUpdate): TranscriptEntry[] {
  const parts = call.content ?? [];
  const isShown = narrateCall(call).some(({ kind }) => kind === 'edit');
  const edits = parts.flatMap((part) =>
    part.type === 'diff' && !isShown ? editOf(part.path, part.oldText ?? '', part.newText) : [],
  );
  const blocks = parts.flatMap((part) => (part.type === 'content' ? part.content : []));
  return [...edits, ...gotResult(blocks, call.status === 'failed')];
}

/** The texts may be whole files, so the lines that they share at either end are left out. */
function editOf(path: string, oldText: string, newText: string): TranscriptEntry {
  const [before, after] = [oldText.split('\n'), newText.split('\n')];
  while (before.length > 0 && before.at(-1) === after.at(-1)) {
    before.pop();
    after.pop();
  }
  const firstChange = before.findIndex((line, index) => line !== after[index]);
  const start = firstChange === -1 ? before.length : firstChange;
  return edited(path, before.slice(start).join('\n'), after.slice(start).join('\n'));
}
