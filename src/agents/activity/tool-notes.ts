import { join } from 'node:path';
import { DropBox } from '../../kernel/drop-box.ts';

// Opening the database takes longer than a hook may. So a hook only leaves a note, and the next
// process that uses the database counts it. This file is all of the feature that a hook loads.

export interface ToolNote {
  client: string;
  conversation: string;
  worktree: string;
  /** Identifies the tool use, so that one which is reported twice is counted once. */
  id: string;
  tool: string;
  /** A digest of what the tool was used on. */
  action: string;
  failed: boolean;
  /** From the top of the worktree. */
  read: string[];
  modified: string[];
  /** False for a client whose agent reads through the shell. */
  seesReads: boolean;
}

export function toolNotes(stateDir: string): DropBox {
  return new DropBox(join(stateDir, 'hooks', 'uses'));
}
