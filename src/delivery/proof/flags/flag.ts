import { maskedCode } from '../../../kernel/markdown.ts';
import type { TaskKind } from '../../../store/schema/queue.ts';
import type { ProofFlag } from '../../../store/schema/submissions.ts';
import type { Change, ChangedFile } from '../change.ts';
import type { Inventory } from '../inventory.ts';
import { lineAt, type Source } from '../source/lexing.ts';

export type FlagCode =
  | 'acceptance_failed'
  | 'acceptance_not_run'
  | 'old_tests_fail'
  | 'fewer_tests'
  | 'failures_ignored'
  | 'check_weakened'
  | 'skip_added'
  | 'focus_added'
  | 'test_tampering'
  | 'stub_added'
  | 'suppression_added'
  | 'empty_test'
  | 'no_new_test'
  | 'new_tests_pass_before'
  | 'outside_scope'
  | 'no_change';

export interface Flag extends ProofFlag {
  code: FlagCode;
  /** Honest changes do this too, so it is dropped if runs show that the old tests still hold. */
  isProvisional?: boolean;
}

/** All that the rules which only read may go by. */
export interface Reading {
  change: Change;
  inventory: Inventory;
  kind: TaskKind | null;
  /** The task's title and description. */
  request: string;
  /** How many lines of the base's files in this file's language hold the text. */
  usesInBase(text: string, path: string): Promise<number>;
}

export const NOTHING_CHANGED: Flag = {
  code: 'no_change',
  message: 'The task asks for a change, and nothing was changed.',
  path: null,
  line: null,
};

export function flagAt(code: FlagCode, source: Source, offset: number, message: string): Flag {
  return { code, message, path: source.path, line: lineAt(source.text, offset) };
}

/** For a flag whose line is counted in the file as it was. */
export function onOldSide(flag: Flag): Flag {
  return { ...flag, side: 'old' };
}

/** At the first line of the file that is not as it was, if its text is known. */
export function flagOnFile(code: FlagCode, file: ChangedFile | undefined, message: string): Flag {
  if (!file) return { code, message, path: null, line: null };
  const old = file.before?.text?.split('\n') ?? [];
  const lines = file.after?.text?.split('\n') ?? [];
  const line = lines.findIndex((text, index) => text !== old[index]) + 1 || 1;
  const flag = { code, message, path: file.path, line };
  return file.after ? flag : onOldSide(flag);
}

/** The agent's own text, as it is shown inside a message. */
export function quote(text: string): string {
  return maskedCode(text.trim(), 80);
}
